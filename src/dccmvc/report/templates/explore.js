// Recolours and marks the map that is already drawn, and finds samples. Names are only set as text.
(() => {
  "use strict";
  const { select, selectAll } = d3;
  const { samples, colourings } = JSON.parse(select("#data").text());
  const MAX_FOUND = 10;
  const svg = select("#map svg"), marks = svg.selectAll("g[id^=cluster-] use");
  const shapes = marks.nodes().map(mark => mark.getAttribute("xlink:href"));
  const dot = svg.select("#cluster-0 use").node()?.getAttribute("xlink:href") ?? shapes[0];
  const byCluster = colourings[0];
  let way = byCluster, picked = null;

  // A button in place of each cell's content.
  function buttons(cells) {
    return cells.select(function () {
      const button = document.createElement("button");
      button.append(...this.childNodes);
      return this.appendChild(button);
    });
  }

  function showMap() {
    svg.node().scrollIntoView({ block: "nearest" });
  }

  function pick(from, code) {
    picked = picked?.way === from && picked.code === code ? null : { way: from, code };
    paint();
  }

  function paint() {
    const isPicked = (from, code) => picked?.way === from && picked.code === code;
    const isShown = i => !picked || picked.way.codes[i] === picked.code;
    marks.attr("xlink:href", (_, i) => way === byCluster ? shapes[i] : dot)
      .style("fill", (_, i) => isShown(i) ? way.colours[way.codes[i]] : "#999999")
      .style("fill-opacity", (_, i) => isShown(i) ? 0.85 : 0.12);
    svg.selectAll("g[id^=number-]").attr("opacity", function () {
      return picked?.way !== byCluster || this.id === `number-${picked.code}` ? 1 : 0.25;
    });
    clusters.attr("aria-pressed", (_, code) => isPicked(byCluster, code));
    select("#legend").selectAll("button").attr("aria-pressed", code => isPicked(way, code));
  }

  function legend() {
    const keys = select("#legend").text("").selectAll("button").data(way.names.keys()).join("button")
      .on("click", (_, code) => pick(way, code));
    keys.append("span").attr("aria-hidden", true).text(code => `${way.shapes?.[code] ?? "●"} `)
      .style("color", code => way.colours[code]);
    keys.append("bdi").text(code => way.names[code]);
  }

  function ring(row) {
    const place = samples.places[samples.at[row]];
    svg.selectAll("circle.found").data(place ? [["#ffffff", 4.5], ["#d00000", 2]] : []).join("circle")
      .attr("class", "found").attr("cx", place?.[0]).attr("cy", place?.[1]).attr("r", 8)
      .attr("fill", "none").attr("stroke", d => d[0]).attr("stroke-width", d => d[1]);
    body.selectAll("button").attr("aria-pressed", own => own === row);
  }

  function cells(row) {
    const flags = samples.flagNames.filter((_, bit) => samples.flags[row] >> bit & 1);
    const hasView = samples.clusters[row] >= 0;
    if (samples.at[row] < 0) flags.push(hasView ? "not on the map; views not compared" : "no value in any view");
    const levels = samples.levels.map(level => level[row]).join(" › ");
    return [
      [samples.clusters[row], "n"],
      ...samples.levels.length > 1 ? [[levels, null]] : [],
      [hasView ? `${(samples.permille[row] / 10).toFixed(1)}%` : "–", "n"],
      [flags.join(", "), null],
    ];
  }

  function list(rows) {
    const lines = body.text("").selectAll("tr").data(rows).join("tr");
    lines.append("th").attr("scope", "row").attr("class", "name").append("button")
      .on("click", (_, row) => { ring(row); showMap(); })
      .append("bdi").text(row => samples.ids[row]);
    lines.selectAll("td").data(cells).join("td").text(d => d[0]).attr("class", d => d[1]);
  }

  function search(text) {
    const wanted = text.trim().toLowerCase(), exact = [], others = [];
    if (wanted) folded.forEach((id, row) => id.includes(wanted) && (id === wanted ? exact : others).push(row));
    const rows = exact.concat(others), n = rows.length;
    const first = n > MAX_FOUND ? `, of which the first ${MAX_FOUND}` : "";
    status.text(!wanted ? untouched : !n ? "No sample on this page has that in its ID."
      : `${n.toLocaleString("en")} ${n > 1 ? "matches" : "match"}${first}:`);
    list(wanted ? rows.slice(0, MAX_FOUND) : leastSure);
    ring(exact.length || n === 1 ? rows[0] : -1);
  }

  function saveLink(figure) {
    const image = select(figure).select("img").node();
    const source = () => image?.src
      ?? `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg.node()))}`;
    select(figure).select("figcaption").append("a").attr("class", "save").text("SVG")
      .style("margin-left", "auto").attr("download", `${figure.dataset.name}.svg`).attr("href", "#")
      .on("click contextmenu", function () { this.href = source(); });
  }

  const clusters = buttons(selectAll("#clusters tbody th")).datum((_, code) => code)
    .on("click", (_, code) => { pick(byCluster, code); if (picked) showMap(); });
  select("#colouring").on("change", function () {
    if (picked?.way !== byCluster) picked = null;
    way = colourings[this.selectedIndex];
    legend();
    paint();
  }).selectAll("optgroup").data(new Set(colourings.map(own => own.heading))).join("optgroup")
    .attr("label", heading => heading)
    .selectAll("option").data(heading => colourings.filter(own => own.heading === heading))
    .join("option").text(own => own.name);

  const body = select("#samples tbody"), status = select("#status"), untouched = status.text();
  const folded = samples.ids.map(id => id.toLowerCase()), leastSure = samples.leastSure;
  select("#search").on("input", function () { search(this.value); });
  selectAll("figure").each(function () { saveLink(this); });
  selectAll(".scripted").attr("hidden", null);
  list(leastSure);
  legend();
})();
