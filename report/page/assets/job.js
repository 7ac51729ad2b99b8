// One job: its mapping beside its SQL, the selected transformation, and the trace of a column.

const sqlToken = new RegExp([
  /(--.*)/, /('(?:[^']|'')*'|"[^"]*")/,
  /\b(SELECT|DISTINCT|FROM|WHERE|GROUP BY|HAVING|QUALIFY|ORDER BY|PARTITION BY|OVER|WITH|AS|LEFT|RIGHT|FULL|CROSS|JOIN|ON|USING|UNION|ALL|INSERT|INTO|VALUES|UPDATE|SET|DELETE|MERGE|TRUNCATE|CREATE|DROP|TEMPORARY|TABLE|BEGIN|COMMIT|CASE|WHEN|THEN|ELSE|END|AND|OR|NOT|IS|IN|NULL|EXISTS)\b/,
].map((part) => part.source).join("|"));
const tokenClasses = [null, "comment", "literal", "keyword"];

function sqlLine(text, index) {
  const parts = text.split(sqlToken).map((part, i) => {
    if (!part) return null;
    return i % 4 === 0 ? part : html("span", { class: tokenClasses[i % 4] }, part);
  });
  const line = html("div", { class: "line", "data-number": index + 1 }, parts);
  line.style.setProperty("--hang", `${Math.min(24, text.search(/\S|$/)) + 4}ch`);
  return line;
}

class SQLPane {
  // scripts has the primary script first. selectNode is called with the index of the node of a line that is clicked.
  constructor(scripts, selectNode) {
    this.status = html("span", { class: "muted", role: "status" });
    this.next = html("button", { type: "button", click: () => this.showRun(this.run + 1) }, "Next");
    this.text = html("div", {
      class: "scroll code", tabindex: 0, role: "region", "aria-label": "SQL",
      click: (event) => {
        const line = this.lines.indexOf(event.target.closest(".line"));
        const index = this.nodeLines.findLastIndex((lines) => lines?.includes(line));
        if (index >= 0 && getSelection().isCollapsed) selectNode(index);
      },
    });
    const scriptChoice = scripts.length > 1 && choice("Script", [[0, "Primary script"], [1, "Fallback script"]], 0, (index) => {
      this.showScript(scripts[index]);
      this.light(this.litNodes);
    });
    this.element = panel("sql", [html("h2", {}, "SQL"), this.status, html("div", { class: "tools" }, this.next, scriptChoice)], this.text);
    this.showScript(scripts[0] ?? { sql: [], nodeLines: [] });
  }

  showScript({ sql, nodeLines }) {
    this.lines = sql.map(sqlLine);
    this.nodeLines = nodeLines;
    fill(this.text, sql.length > 0 ? this.lines : empty("A refused job has no SQL."));
    this.text.scrollTop = 0;
  }

  // light marks the lines of some transformations, and scrolls to them unless one is in view.
  light(nodes) {
    this.litNodes = nodes;
    const lit = new Set(nodes.flatMap((node) => this.nodeLines[node.index] ?? []));
    this.lines.forEach((line, i) => line.classList.toggle("lit", lit.has(i)));
    this.runs = [...lit].filter((i) => !lit.has(i - 1)).sort((a, b) => a - b);
    this.next.hidden = this.runs.length < 2;
    this.run = 0;
    if (this.lines.length === 0) return;
    if (nodes.length === 0) fill(this.status, `${estate.dialect}, ${count(this.lines.length, "line")}`);
    else fill(this.status, lit.size > 0 ? `${number(lit.size)} of ${count(this.lines.length, "line")}` : "No line of its own");
    const { scrollTop, clientHeight } = this.text;
    const inView = (i) => this.lines[i].matches(":hover") || (this.lines[i].offsetTop >= scrollTop && this.lines[i].offsetTop < scrollTop + clientHeight / 2);
    if (lit.size > 0 && ![...lit].some(inView)) this.showRun(0);
  }

  showRun(run) {
    this.run = run % this.runs.length;
    this.text.scrollTop = this.lines[this.runs[this.run]].offsetTop - 40;
  }
}

// wayOf lists the ports that a port's value comes through, itself first, and the pairs of nodes that it passes between.
function wayOf(start) {
  const way = new Set([start]);
  const steps = new Set();
  for (const port of way) {
    for (const used of port.uses ?? []) {
      way.add(used);
      steps.add(`${used.node.index} ${port.node.index}`);
    }
  }
  return { ports: [...way], boxes: new Set([...way].map((port) => port.node.index)), has: (edge) => steps.has(`${edge.from} ${edge.to}`) };
}

// renderPreconditions lists what the primary script asserts, and what the fallback script assumes if the data violates that.
function renderPreconditions(preconditions, fallbackAssumptions, renderLocation) {
  const renderItem = (label, ...children) => html("li", {}, html("span", { class: "tag" }, label), " ", children);
  return preconditions.length > 0 && html("ul", { class: "reasons preconditions", "aria-label": "Preconditions" },
    preconditions.map(({ name, description }) => renderItem("precondition", html("code", {}, name), " ", description)),
    fallbackAssumptions.map((reason) => renderItem("if violated, assumes", renderLocation(reason), " ", reason.message)));
}

class JobView {
  constructor(job, { file, nodes, edges, scripts, reasons, preconditions = [], fallbackAssumptions = [] }) {
    Object.assign(this, { job, file, nodes, edges, reasons, preconditions, fallbackAssumptions });
    nodes.forEach((node, index) => {
      node.index = index;
      for (const port of node.ports) port.node = node;
    });
    nodes.flatMap((node) => node.ports).forEach((port, i, ports) => {
      port.from = ports[i - port.from];
      port.type ??= port.from?.type; // a port without a type takes what arrives
      port.uses = port.uses?.map((back) => ports[i - back]);
    });
    this.graph = new Graph("Mapping");
    this.inspector = html("section", { class: "panel inspector" });
    this.sql = new SQLPane(scripts, (index) => {
      location.hash = this.route(nodes[index]);
    });
  }

  route(node, port) {
    return route("job", { path: this.job.path, node: node?.id, port: port?.name });
  }

  portLink(port) {
    return link(this.route(port.node, port), `${port.node.name}.${port.name}`);
  }

  open(root) {
    const { job, nodes, reasons } = this;
    const placeOf = (reason) => reason.node != null &&
      link(this.route(nodes[reason.node]), [nodes[reason.node].name, reason.port].filter(Boolean).join("."));
    fill(root, html("div", { class: "desk" },
      heading(job.name, badge(job.verdict), job.folder, job.mapping !== job.name && `Mapping ${job.mapping}`,
        job.workflow != null && ["Workflow ", link(route("workflow", { path: estate.workflows[job.workflow].path }), estate.workflows[job.workflow].name)],
        this.file),
      reasonList(reasons, placeOf),
      renderPreconditions(this.preconditions, this.fallbackAssumptions, placeOf),
      html("div", { class: `split ${job.verdict === "refused" ? "no-sql" : ""}` }, this.graph.element, html("div", { class: "stack" }, this.inspector, this.sql.element))));
    const flags = new Map(reasons.map((reason) => [reason.node, reason.verdict]));
    this.graph.draw(nodes.map((node, i) => ({
      title: node.name, note: node.kind, href: this.route(node), flag: flags.get(i),
      class: `${node.role} ${flags.get(i) === "refused" ? "blocking" : ""}`,
    })), this.edges);
    this.graph.reveal(reasons.find((reason) => reason.verdict === "refused" && reason.node != null)?.node);
  }

  select(parameters) {
    const node = this.nodes.find(({ id }) => id === parameters.node);
    const port = node?.ports.find(({ name }) => name === parameters.port);
    const way = port && wayOf(port);
    const hadFocus = this.inspector.contains(document.activeElement);
    const [title, body] = way ? this.trace(port, way) : node ? this.transformation(node) : this.overview();
    const scroll = html("div", { class: "scroll", tabindex: -1 }, body);
    fill(this.inspector, html("header", {}, title, node && html("div", { class: "tools" }, link(this.route(), "Clear"))), scroll);
    if (hadFocus) scroll.focus();
    this.graph.mark(node?.index ?? -1, way);
    this.sql.light(this.nodes.filter((other) => other === node || way?.boxes.has(other.index)));
  }

  overview() {
    const targets = this.nodes.filter((node) => node.role === "target");
    const names = (indexes) => separated(indexes.map((i) => link(route("tables", { name: estate.tables[i].id }), estate.tables[i].name)), ", ");
    return [[html("h2", {}, "Target columns"), muted("Choose one to trace it, or a transformation to see its SQL")], [
      targets.map((node) => html("div", { class: "columns" }, html("h3", {}, link(this.route(node), node.name)),
        node.ports.map((port) => html("a", { class: `tag ${port.uses ? "" : "unfed"}`, href: this.route(node, port) }, port.name)))),
      html("dl", {}, [["Reads", this.job.reads], ["Writes", this.job.writes]].map(([title, indexes]) =>
        indexes.length > 0 && [html("dt", {}, title), html("dd", {}, names(indexes))])),
    ]];
  }

  transformation(node) {
    const value = (port) => [
      port.expression != null && html("code", { class: "block" }, port.expression),
      port.from != null && html("div", { class: "muted" }, "← ", this.portLink(port.from)),
      port.default != null && html("div", { class: "muted" }, "Default ", html("code", {}, port.default)),
    ];
    const reasons = this.reasons.filter((reason) => reason.node === node.index);
    return [[html("h2", {}, node.name), muted(node.kind)], [
      factList(node.facts),
      node.ports.length > 0 && table([
        { title: "Port", class: "name", cell: (port) => link(this.route(node, port), port.name) },
        { title: "Type", class: "narrow", cell: (port) => muted([port.type, port.use].filter(Boolean).join(" · ")) },
        { title: "Value", cell: value },
      ], node.ports, { atOnce: 1000, rowClass: (port) => reasons.find((reason) => reason.port === port.name)?.verdict }),
    ]];
  }

  trace(start, way) {
    const origins = [...new Set(way.ports.flatMap((port) => port.origins ?? []))].sort();
    const step = (port) => port.expression
      ? html("div", {}, link(this.route(port.node, port), port.name), html("code", {}, " = ", port.expression))
      : [link(this.route(port.node, port), port.name), " "];
    const none = start.uses || start.expression ? "No source column: the mapping makes the value" : "Nothing: no link feeds it";
    return [[html("h2", {}, link(this.route(start.node), start.node.name), `.${start.name}`), muted("Trace")], [
      html("dl", { class: "origins" }, html("dt", {}, "Comes from"),
        html("dd", {}, origins.length > 0 ? separated(origins.map((origin) => html("code", {}, origin)), ", ") : none)),
      table([
        { title: "Back through", class: "narrow", cell: ([node]) => link(this.route(node), node.name) },
        { title: "Ports and expressions", class: "steps", cell: ([, ports]) => ports.map(step) },
      ], [...Map.groupBy(way.ports, (port) => port.node)]),
    ]];
  }
}

async function jobView(root, { path }) {
  const index = estate.jobs.findIndex((job) => job.path === path);
  if (index < 0) throw new Error(`there is no job ${path}`);
  const view = new JobView(estate.jobs[index], await details("job-details", index));
  view.open(root);
  return (parameters) => view.select(parameters);
}
