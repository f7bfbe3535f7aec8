version: 2 #! reads version 1
monitors:
  a:
    http: shop.example #! starts with http:// or https://
    timeout: 10 #! a duration with a unit
    every: 500ms #! at least 1s
    expect:
      status: OK #! such as 200 or 2xx
      body: {matches: "(?=x)"} #! not a valid RE2 pattern
      duration: 1s #! as in {lt: 500ms}
      json:
        db: ok #! not a JSON path
        $.load: {lt: high} #! expected a number
  b:
    tcp: {host: db, port: 70000} #! less than or equal to 65535
    cron: often #! not a cron expression
    timezone: Berlin #! not a time zone
  c:
    tls: https://shop.example #! with no scheme
  d:
    http: {url: "https://shop.example", ca_file: gone.pem} #! there is no file
  my monitor: {ping: a} #! put other text in `name`
  e: #! expected a map of keys and values, but it is empty
