// Two derivations, feature by feature.

import { fixed, make } from "./dom.js";

const valueOf = ({ features }, name) => (Object.hasOwn(features, name) ? features[name] : 0);

/** Returns the features on which two derivations differ, those that matter most first. `lead` favours the first. */
export function differences(a, b, weightOf) {
  return Object.keys({ ...a.features, ...b.features })
    .map((name) => ({ name, values: [valueOf(a, name), valueOf(b, name)], weight: weightOf(name) }))
    .filter(({ values }) => Math.abs(values[0] - values[1]) > 1e-9)
    .map((row) => ({ ...row, lead: row.weight * (row.values[0] - row.values[1]) }))
    .sort((one, other) => Math.abs(other.lead) - Math.abs(one.lead));
}

export function comparison(rows, [a, b]) {
  if (!rows.length) return make("p.note", {}, `${a} and ${b} have the same value for every feature.`);
  const total = rows.reduce((sum, row) => sum + row.lead, 0);
  const longest = Math.max(1e-9, Math.abs(total), ...rows.map((row) => Math.abs(row.lead)));
  const cells = (lead) => {
    const bar = make(lead > 0 ? "span.a" : "span.b");
    bar.style.width = `${(50 * Math.abs(lead)) / longest}%`;
    return [make("td", {}, fixed(lead)), make("td.lead", { ariaHidden: true }, make("div", {}, bar))];
  };
  const head = [
    make("th.text", {}, "Feature"),
    make("th.a", {}, a),
    make("th.b", {}, b),
    make("th", {}, "Weight"),
    make("th", { title: `Weight × (${a} − ${b})` }, "Lead"),
    make("th.lead", {}, make("span.a", {}, `← ${a}`), " · ", make("span.b", {}, `${b} →`)),
  ];
  const line = ({ name, values, weight, lead }) =>
    make("tr", {}, make("th.text", { scope: "row" }, name), ...[...values, weight].map((each) => make("td", {}, fixed(each))), ...cells(lead));
  const table = make(
    "table.comparison",
    { ariaLabel: `${a} against ${b}` },
    make("thead", {}, make("tr", {}, ...head)),
    make("tbody", {}, ...rows.map(line)),
    make("tfoot", {}, make("tr", {}, make("th.text", { colSpan: 4 }, "Difference in score"), ...cells(total))),
  );
  return make("div.scroll", {}, table);
}
