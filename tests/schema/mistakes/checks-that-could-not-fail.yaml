monitors:
  a: {name: Nothing} #! needs exactly one of http
  b: {ping: a, tls: a} #! got tls and ping
  c: {ping: a, expect: {status: 200}} #! expect.status does not apply to `ping`
  d:
    steps: [] #! must not be empty
  e:
    http: https://shop.example
    expect:
      body: {contains: ""} #! must not be empty
      final_url: {not_equals: /login} #! is compared with the whole URL
      json: {} #! is empty
      headers:
        server: [a, b] #! takes one text here
        "Server:": {exists: false} #! a header's name
  f:
    http: https://shop.example
    expect:
      body: #! is empty
  g:
    http: https://shop.example
    expect:
      json:
        $.tags: {not_contains: [a, b]} #! write a list of matchers
