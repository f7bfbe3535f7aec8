monitors:
  a:
    http:
      url: https://shop.example/${PLAIN_IS_FINE}
      headers: {Accept: text/html, Authorization: Bearer ${TOKEN}} #! needs quotes: "Bearer ${TOKEN}"
