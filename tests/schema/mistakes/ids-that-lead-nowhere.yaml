monitors:
  a: {ping: a, depends_on: [b]} #! goes in a circle
  b: {ping: b, depends_on: [a]}
  home: {ping: c, notify: [ops]} #! there is no 'ops' under notifications
tests:
  a: {ping: a} #! a monitor has this id too
status_pages:
  shop:
    components:
      Website: [hom] #! did you mean 'home'?
