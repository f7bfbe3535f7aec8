monitor: {} #! did you mean 'monitors'?
monitors:
  a:
    http:
      url: https://shop.example
      Header: {} #! did you mean 'headers'?
    expect:
      json:
        $.db: {equal: ok} #! did you mean 'equals'?
  b:
    steps:
      - http: {url: "https://shop.example", methd: POST} #! did you mean 'method'?
  a: {ping: shop.example} #! duplicate key 'a'
