if exists("b:current_syntax") | finish | endif

syntax case ignore
syntax keyword sescKeyword absent acceptor accepts add additional adds after alike all among and
syntax keyword sescKeyword anything are as asks at be before behave behaves binned bit but by byte
syntax keyword sescKeyword bytes calibrates called can cells chooses class classes clipped code
syntax keyword sescKeyword collect come counted counts decide default div do documentation each
syntax keyword sescKeyword else end entity errors estimates event eventually external false files
syntax keyword sescKeyword first for forest from generates generator gives go goes greater greatest
syntax keyword sescKeyword group groups has have hold holds if in indexed inherit initialize input
syntax keyword sescKeyword inputs internal is item its last least leaves less let library like list
syntax keyword sescKeyword made maps match merge mergeall missing mod model more most moves
syntax keyword sescKeyword multiplicity name node not nothing number of offset on one or other out
syntax keyword sescKeyword output over parameter passivate past pattern perspective plus power
syntax keyword sescKeyword probabilities prune pruned queue random range reads receive receives
syntax keyword sescKeyword record relation remove repeated report rest restructure room rounded
syntax keyword sescKeyword rows run sample samples saturating scales scores select send sends ses
syntax keyword sescKeyword set shares show sigmoid slope sparse start starting starts state steps
syntax keyword sescKeyword stop stops subtracts take takes than then threshold through ties time
syntax keyword sescKeyword times to together total tree trees true type under up use using values
syntax keyword sescKeyword variables votes when where whether with within wrapping write xml zero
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
