setlocal comments=s1:/*,mb:*,ex:*/,:// commentstring=//\ %s
