// What a visitor can see now. A page is more than its text: it may be one image, canvas, frame or web component.
() => {
  const DRAWN = "svg, canvas, video, audio, iframe, frame, embed, object, input, button, select, textarea";
  const MOUNTS = "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, app-root";
  const LOADING = /^(loading|please wait|one moment)\b.{0,40}$/i;
  const APOLOGY = /^.{0,40}(something went wrong|application error|unexpected error|error (has )?occurred)/i;
  const closedRoots = window[Symbol.for("pitbird.roots")];

  // A skip link is parked above or left of the page, or cut down to one pixel.
  const isOnPage = (box) => box.right + scrollX > 0 && box.bottom + scrollY > 0;
  const isPinhole = (box, style) => style.overflow !== "visible" && box.width === 1 && box.height === 1;

  function boxOf(text) {
    const range = new Range();
    range.selectNodeContents(text);
    return range.getBoundingClientRect();
  }

  // The first few things that are visible inside a node: each text, and null for each picture or control.
  function visible(node, found = []) {
    const isShown = node.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    const style = getComputedStyle(node);
    if (style.display === "none" || style.opacity === "0" || node.localName === "noscript") return found;
    const box = node.getBoundingClientRect();
    if (isPinhole(box, style)) return found;
    if (isShown) {
      const isDrawn = node.matches(DRAWN) || node.naturalWidth > 0 || node.alt || style.backgroundImage.includes("url(");
      if (isDrawn && box.width > 3 && box.height > 3 && isOnPage(box)) found.push(null);
      for (const part of ["::before", "::after"]) {
        const text = getComputedStyle(node, part).content.match(/^"\s*(\S.*)"$/);
        if (text) found.push(text[1]);
      }
    }
    const shadow = node.shadowRoot ?? closedRoots?.get(node);
    for (const child of [...(shadow?.childNodes ?? []), ...node.childNodes]) {
      if (found.length > 5) break;
      if (child.nodeType === Node.ELEMENT_NODE) visible(child, found);
      else if (child.nodeType === Node.TEXT_NODE && child.data.trim() && style.visibility === "visible") {
        if ((isShown || style.display === "contents") && isOnPage(boxOf(child))) found.push(child.data.trim());
      }
    }
    return found;
  }

  const isLoadingText = (thing) => thing !== null && LOADING.test(thing);
  const page = document.documentElement ? visible(document.documentElement) : [];
  const mount = document.querySelector(MOUNTS);
  const headings = [...document.querySelectorAll("h1, h2")].slice(0, 5).flatMap((heading) => visible(heading));
  return {
    shows: page.length > 0,
    is_loading: page.some(isLoadingText) && page.filter(Boolean).every(isLoadingText) && page.length < 3,
    is_unmounted: Boolean(mount) && visible(mount).every(isLoadingText),
    apologises: [...page, ...headings].some((thing) => APOLOGY.test(thing ?? "")),
    icons: [...document.querySelectorAll("link[rel*=icon]")].map((link) => link.href),
  };
}
