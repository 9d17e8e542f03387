/* What the scripts of every report share. */
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
/* Colours from the Okabe-Ito palette and a purple, which colour-blind readers can tell apart. */
const policyColours = {
  static: "#999999", limiter: "#d55e00", simple: "#e69f00", paper: "#000000", part: "#009e73",
  zeus: "#56b4e9", autotdp: "#cc79a7", geopm: "#5d3a9b", oracle: "#0072b2",
};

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
