// Remembers closed shadow roots, which look.js could not otherwise see into.
{
  const roots = new WeakMap();
  Object.defineProperty(window, Symbol.for("pitbird.roots"), { value: roots });
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(attach, host, options) {
      roots.set(host, Reflect.apply(attach, host, options));
      return roots.get(host);
    },
  });
}
