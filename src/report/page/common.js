/* What the scripts of every report share. */
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);

function add(parent, tag, text, className) {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

function addCanvas(parent, title) {
  const canvas = add(add(parent, "div", "", "chart"), "canvas", "");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", title);
  return canvas;
}
