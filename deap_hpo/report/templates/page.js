"use strict";

const ROWS_A_PAGE = 20;

const dataOf = (section) => JSON.parse(section.querySelector("script").textContent);

// One at a time, so that the page answers while the rest are drawn.
async function drawPlots() {
  const config = { responsive: true, displayModeBar: false };
  for (const section of document.querySelectorAll(".plots section")) {
    await Plotly.newPlot(section.querySelector(".figure"), { ...dataOf(section), config });
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.drawn = "all";
}

function asText(value) {
  if (typeof value !== "number" || Number.isInteger(value)) return String(value ?? "");
  return String(Number(value.toPrecision(5)));
}

// Numbers before text, and empty cells last in either direction.
function byColumn(column, direction) {
  return ({ [column]: a }, { [column]: b }) => {
    if (a === null || b === null) return (a === null) - (b === null);
    if (typeof a !== typeof b) return typeof a === "number" ? -direction : direction;
    return direction * ((a > b) - (a < b));
  };
}

// Only the rows in view are in the document, however many trials there are.
function runTable(section) {
  const rows = dataOf(section);
  const headings = [...section.querySelectorAll("th")];
  const [previous, next] = section.querySelectorAll("nav button");
  const filter = section.querySelector("input");
  let matching = rows;
  let first = 0;

  function show(from) {
    first = from;
    const body = section.querySelector("tbody");
    const shown = matching.slice(first, first + ROWS_A_PAGE);
    body.replaceChildren();
    for (const row of shown) {
      const line = body.insertRow();
      for (const value of row) {
        Object.assign(line.insertCell(), { textContent: asText(value), title: value ?? "" });
      }
    }
    const last = first + shown.length;
    section.querySelector("output").value = last ? `${first + 1}–${last} of ${matching.length}` : "No match";
    previous.disabled = first === 0;
    next.disabled = last === matching.length;
  }

  function select() {
    const wanted = filter.value.toLowerCase();
    const holds = (value) => asText(value).toLowerCase().includes(wanted);
    matching = wanted ? rows.filter((row) => row.some(holds)) : rows;
    show(0);
  }

  headings.forEach((heading, column) => {
    heading.onclick = () => {
      const ascending = heading.getAttribute("aria-sort") !== "ascending";
      headings.forEach((each) => each.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      rows.sort(byColumn(column, ascending ? 1 : -1));
      select();
    };
  });
  filter.oninput = select;
  previous.onclick = () => show(first - ROWS_A_PAGE);
  next.onclick = () => show(first + ROWS_A_PAGE);
  show(0);
}

document.querySelectorAll("#trials").forEach(runTable);
document.addEventListener("DOMContentLoaded", drawPlots); // Plotly comes last, as it is slow to load
