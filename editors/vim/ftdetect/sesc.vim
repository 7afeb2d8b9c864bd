autocmd BufRead,BufNewFile *.ses,*.pes,*.dnl,*.SES,*.PES,*.DNL setfiletype sesc
