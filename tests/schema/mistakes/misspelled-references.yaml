monitors:
  a:
    http: https://shop.example/${PORT:-80} #! ${PORT:-80} is not a reference
  b:
    steps:
      - http:
          url: https://shop.example/$${literal}
          headers: {Authorization: "Bearer ${TOKEN"} #! has no `}`
