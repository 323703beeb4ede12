// Opens each page of `PAGES` in frames, uses it as a reader would, and prints what it saw as JSON.
// Chromium's window cannot be as narrow as a phone, nor dump a printed page, hence the frames.
const A4 = 688; // pixels between the page's margins
const all = (page, selector) => [...page.querySelectorAll(selector)];
const texts = (page, selector) => all(page, selector).map(own => own.textContent.trim());
const box = element => element.getBoundingClientRect();
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const middle = element => [box(element).x + box(element).width / 2, box(element).y + box(element).height / 2];

function cutLabels(svg) {
  const frame = box(svg);
  return all(svg, "text").filter(text => {
    const own = box(text);
    return Math.min(own.left - frame.left, frame.right - own.right, own.top - frame.top, frame.bottom - own.bottom) < -1;
  }).map(text => text.textContent);
}

function layout(page) {
  const root = page.documentElement, width = root.clientWidth;
  const sections = elements => [...new Set(elements.map(own => own.closest("section").id))];
  return {
    overflow: root.scrollWidth - width,
    beyond: sections(all(page, "svg, img, table").filter(own => box(own).right > width)),
    scrolled: sections(all(page, ".scroll").filter(own => own.scrollHeight > own.clientHeight + 1)),
    images: [...page.images].map(image => image.naturalWidth > 0),
    scripts: page.scripts.length,
    controls: all(page, "button, input, select").filter(own => own.offsetParent).length,
    clusters: texts(page, "#clusters tbody th").map(text => parseInt(text)),
    samples: all(page, "#samples tbody tr").map(row => texts(row, "th, td")),
    title: page.title,
    text: page.body.innerText,
  };
}

function figures(page) {
  const map = page.querySelector("#map svg"), numbers = all(map, "text").map(box), holder = document.createElement("div");
  document.body.append(holder);
  const cut = [...page.images].flatMap(image => {
    holder.innerHTML = new TextDecoder().decode(Uint8Array.from(atob(image.src.split(",")[1]), c => c.charCodeAt()));
    return cutLabels(holder.firstChild);
  });
  const covered = all(map, "g[id^=cluster-]").map(group => {
    const points = all(group, "use").map(middle).map(([x, y]) => ({ left: x, right: x, top: y, bottom: y }));
    return points.filter(point => numbers.some(number => overlap(point, number))).length / points.length;
  });
  return { cut: [...cut, ...cutLabels(map)], covered: Math.max(...covered) };
}

function use(page, id) {
  const set = (selector, field, value, event) => {
    page.querySelector(selector)[field] = value;
    page.querySelector(selector).dispatchEvent(new Event(event));
  };
  const marks = all(page, "#map g[id^=cluster-] use"), clusterOf = mark => +mark.closest("[id^=cluster-]").id.slice(8);
  const seen = { colourings: {} };
  all(page, "#colouring option").forEach((option, i) => {
    set("#colouring", "selectedIndex", i, "change");
    const legend = all(page, "#legend button").map(key => [key.lastChild.textContent, key.firstChild.style.color]);
    seen.colourings[option.textContent] = { legend, marks: marks.map(mark => [clusterOf(mark), mark.style.fill]) };
  });
  all(page, "#clusters button")[1].click();
  seen.picked = marks.filter(mark => mark.style.fillOpacity > 0.5).map(clusterOf);
  set("#search", "value", id, "input");
  seen.found = all(page, "#samples tbody tr").map(row => texts(row, "th, td"));
  const [x, y] = middle(page.querySelector("circle.found"));
  seen.ringed = marks.filter(mark => Math.hypot(middle(mark)[0] - x, middle(mark)[1] - y) < 0.3).map(clusterOf);
  set("#search", "value", "no such sample", "input");
  seen.status = texts(page, "#status")[0];
  seen.links = Object.fromEntries(all(page, "a").map(link => {
    link.dispatchEvent(new Event("contextmenu"));
    return [link.download, link.href];
  }));
  return seen;
}

const seen = {};
for (const [name, { html, id }] of Object.entries(PAGES)) {
  const ways = {
    phone: [360, html, layout],
    print: [A4, html.replaceAll("@media screen", "@media speech").replace("@media print", "@media all"), layout],
    plain: [1100, html, layout],
    desk: [1100, html, page => ({ ...figures(page), ...use(page, id) })],
  };
  for (const [way, [width, srcdoc, look]] of Object.entries(ways)) {
    const frame = Object.assign(document.createElement("iframe"), { width, height: 700, srcdoc });
    if (way === "plain") frame.sandbox = "allow-same-origin";
    frame.onload = () => { seen[`${name} ${way}`] = look(frame.contentDocument); };
    document.body.append(frame);
  }
}
onload = () => { document.body.textContent = JSON.stringify(seen); };
