"use strict";
const LONGEST_SIDE = 56; // Of a crop, as page.cpp shrinks them
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en-US");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
// Rounded down, so that only all of them read as 100%.
const percent = (part, whole) => `${whole ? Math.floor((10000 * part) / whole) / 100 : 0}%`;
const unpack = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

// Strings among the children become text, never markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// `shadeOf` gives each pixel's share, from 0 to 1, of the colour `ink` on white.
function paint(width, height, shadeOf, ink = [0, 0, 0]) {
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const shade = shadeOf(pixel);
    image.data.set([...ink.map((channel) => 255 - (255 - channel) * shade), 255], 4 * pixel);
  }
  const canvas = make("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

const onPaper = (...pictures) => make("span", { className: "paper" }, ...pictures);

// Crops keep their sizes relative to each other, since size is what tells o from O.
function crop(packed, pageZoom, magnify = 1) {
  const zoom = pageZoom * magnify;
  const bytes = unpack(packed);
  const [width, height, bits, baseline] = bytes;
  const darkest = (1 << bits) - 1;
  const canvas = paint(width, height, (pixel) => {
    const position = pixel * bits;
    return ((bytes[4 + (position >> 3)] >> (8 - bits - (position & 7))) & darkest) / darkest;
  });
  canvas.style.width = `${width * zoom}px`;
  const paper = onPaper(canvas);
  if (baseline) {
    // The baseline lies a quarter up the paper, unless the glyph would then run off it.
    const drop = (baseline - 128 - height / 2) * zoom;
    const room = (LONGEST_SIDE * magnify - height * zoom) / 2;
    const shift = Math.round(Math.max(-room, Math.min(room, (LONGEST_SIDE * magnify) / 4 - drop)));
    canvas.style.translate = `0 ${shift}px`;
    paper.append(make("i", { className: "baseline", style: `translate: 0 ${Math.round(shift + drop)}px` }));
  }
  return paper;
}

// The zoom at which the tallest of these crops still fits its paper, for glyphs from small fonts or coarse scans.
function zoomFor(crops) {
  let longest = 1;
  for (let i = 0; i < crops.length && 2 * longest <= LONGEST_SIDE; i++) {
    longest = Math.max(longest, ...unpack(crops[i].slice(0, 4)).subarray(0, 2));
  }
  return Math.floor(LONGEST_SIDE / longest);
}
