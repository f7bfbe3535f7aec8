// Reports the whole DOM, shadow roots included, whenever the flow is about to act on the page.
window.wholeDom = () => {
  const rootsIn = (root) =>
    [...root.querySelectorAll("*")]
      .flatMap(({ shadowRoot }) => (shadowRoot ? [shadowRoot, ...rootsIn(shadowRoot)] : []));
  return document.documentElement.getHTML({ shadowRoots: rootsIn(document) });
};
for (const type of ["focusin", "pointerdown"]) addEventListener(type, () => console.debug("DOM", wholeDom()), true);
