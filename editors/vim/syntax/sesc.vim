if exists("b:current_syntax") | finish | endif

syntax case ignore
syntax keyword sescKeyword absent acceptor accepts add additional adds after all among and anything
syntax keyword sescKeyword are as asks at be before behave behaves binned bit but by byte bytes
syntax keyword sescKeyword calibrates called can cells chooses class classes clipped code collect
syntax keyword sescKeyword come counted counts decide default div do documentation each else end
syntax keyword sescKeyword entity errors estimates event eventually external false files first for
syntax keyword sescKeyword forest from generates generator gives go goes greater greatest group
syntax keyword sescKeyword groups has have hold holds if in indexed inherit initialize input inputs
syntax keyword sescKeyword internal is item its last least leaves less let library like list made
syntax keyword sescKeyword maps match merge mergeall missing mod model more most moves multiplicity
syntax keyword sescKeyword name node not nothing number of offset on one or other out output over
syntax keyword sescKeyword parameter passivate past pattern perspective plus power probabilities
syntax keyword sescKeyword prune pruned queue random range reads receive receives record refuses
syntax keyword sescKeyword relation remove repeated report rest restructure room rounded rows run
syntax keyword sescKeyword sample samples saturating scores select send sends ses set shares show
syntax keyword sescKeyword sigmoid slope start starting starts state steps stop stops subtracts
syntax keyword sescKeyword take takes than then threshold through ties time times to total tree
syntax keyword sescKeyword trees true type under up use using values variables votes when where
syntax keyword sescKeyword whether with within wrapping write xml zero
syntax case match
syntax match sescName "\<\u\w*"
syntax match sescNumber "\<\d\+\(\.\d\+\)\?\([eE][-+]\?\d\+\)\?\>"
syntax region sescText start=+"+ skip=+\\.+ end=+"+ oneline
syntax match sescComment "//.*"
syntax region sescComment start="/\*" end="\*/"
syntax region sescJava start="<%" end="%>"

highlight default link sescKeyword Keyword
highlight default link sescName Type
highlight default link sescNumber Number
highlight default link sescText String
highlight default link sescComment Comment
highlight default link sescJava Special

let b:current_syntax = "sesc"
