// Returns each visible text that leaves the viewport, or a box that clips it, or its own control or card.
() => {
  const TOLERANCE_PX = 1.5;
  const clipped = [];
  const context = document.createElement("canvas").getContext("2d");
  for (const select of document.querySelectorAll("select")) {
    context.font = getComputedStyle(select).font;
    const text = select.selectedOptions[0]?.text ?? "";
    const arrowWidthPx = 22;
    if (select.checkVisibility() && context.measureText(text).width + arrowWidthPx > select.clientWidth) clipped.push(text);
  }
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const isVisible = node.parentElement.checkVisibility({ visibilityProperty: true, opacityProperty: true });
    if (!node.data.trim() || !isVisible || node.parentElement.closest("svg, select, .visually-hidden, .fly-tag")) continue;
    const range = document.createRange();
    range.selectNode(node);
    const text = range.getBoundingClientRect();
    let isClipped = text.left < 0 || text.right > document.documentElement.clientWidth + TOLERANCE_PX;
    let isScrollable = false;
    for (let element = node.parentElement; element !== document.body; element = element.parentElement) {
      const { overflowY } = getComputedStyle(element);
      isScrollable ||= overflowY === "auto";
      if (overflowY === "visible" && !element.matches("button, .button, .card, .tag")) continue;
      const box = element.getBoundingClientRect();
      isClipped ||= Math.max(box.left - text.left, text.right - box.right) > TOLERANCE_PX;
      isClipped ||= !isScrollable && Math.max(box.top - text.top, text.bottom - box.bottom) > 2 * TOLERANCE_PX;
      if (element.matches("dialog")) break;
    }
    if (isClipped) clipped.push(node.data);
  }
  return clipped;
}
