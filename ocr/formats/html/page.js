"use strict";
const LONGEST_SIDE = 56; // Of a crop, as page.cpp shrinks them
const ROWS_AT_A_TIME = 100;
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

// What has been typed outlives a reload, where the browser lets a local page keep anything. Null stands for nothing.
function recall(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

// False if the browser refuses.
function remember(key, text) {
  try {
    text === null ? localStorage.removeItem(key) : localStorage.setItem(key, text);
    return true;
  } catch {
    return false;
  }
}

function download(name, type, parts) {
  make("a", { href: URL.createObjectURL(new Blob(parts, { type })), download: name }).click();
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
  const bytes = unpack(packed);
  const [width, height, shrunk, bits, baseline] = bytes;
  const zoom = Math.min(pageZoom * shrunk, LONGEST_SIDE / Math.max(width, height)) * magnify;
  const darkest = (1 << bits) - 1;
  const canvas = paint(width, height, (pixel) => {
    const position = pixel * bits;
    return ((bytes[5 + (position >> 3)] >> (8 - bits - (position & 7))) & darkest) / darkest;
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

// The zoom at which nine in ten of these crops fit their paper. The rest are drawn as large as fits.
function zoomFor(crops) {
  const sides = Uint16Array.from(crops, (packed) => {
    const [width, height, shrunk] = unpack(packed.slice(0, 4));
    return Math.max(width, height) * shrunk;
  }).sort();
  const zoom = LONGEST_SIDE / (sides[Math.floor(0.9 * sides.length)] ?? 1);
  return zoom < 1 ? zoom : Math.floor(zoom);
}
