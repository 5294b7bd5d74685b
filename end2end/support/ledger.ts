// A ledger with one run of every kind that the pages can show.
import { blocked, harmless, mended, type Sample } from "./samples";
import { ALDER, BIRCH, CEDAR } from "./seats";
import type { Server } from "./server";

const debated: Sample = {
  ...blocked,
  defects: [
    { ...blocked.defects![0]!, debate: { [CEDAR]: "refute" }, rebuttal: { [CEDAR]: "confirm" } },
    {
      by: [BIRCH],
      claim: "Sorting in Python loads every matching order; ORDER BY would use the index.",
      quote: "rows = sorted(rows, key=lambda row: row.placed_at)[::-1]",
      severity: "minor",
    },
    {
      by: [CEDAR],
      claim: "SELECT * exposes the card number to the caller.",
      quote: "SELECT * FROM orders",
      debate: { [ALDER]: "refute", [BIRCH]: "refute" },
      con: "Order.from_row copies only the fields that it names.",
    },
    { by: [CEDAR], claim: "The cursor is never closed.", quote: "cursor = db.cursor()" },
  ],
};

const split: Sample = {
  title: "Retry refunds that time out",
  repo: "acme/payments",
  change: "refund-retry",
  files: {
    "src/refund.rs": [
      " pub async fn refund(gateway: &Gateway, order: &Order) -> Result<Receipt> {",
      "-    gateway.refund(order.total).await",
      "+    // The gateway drops about one call in a thousand.",
      "+    retry(3, || gateway.refund(order.total)).await",
      " }",
    ],
  },
  defects: [
    {
      by: [BIRCH],
      claim: "A refund that timed out may have gone through, so retrying without an idempotency key pays twice.",
      quote: "retry(3, || gateway.refund(order.total)).await",
      debate: { [CEDAR]: "refute" },
      pro: "Each attempt sends only the amount, so the gateway cannot tell a retry from a new refund.",
      con: "Gateway::refund may attach a key itself; nothing here shows that it does not.",
    },
  ],
};

const audited: Sample = {
  title: "Let customers download their invoices",
  change: "invoice-download",
  files: {
    "web/invoices.ts": [
      " const router = Router();",
      '+router.get("/invoices/:name", (request, response) => {',
      "+  response.sendFile(join(INVOICES, request.params.name));",
      "+});",
    ],
  },
  defects: [
    {
      by: ["audit"],
      claim: "Nothing checks whose invoice it is, so any customer can read any other's.",
      quote: "response.sendFile(join(INVOICES, request.params.name));",
      severity: "critical",
    },
  ],
};

const table = (region: string) => [
  " RATES = {",
  ...Array.from({ length: 160 }, (_, zone) => `+    "${region}-zone-${zone}": Rate(base=${400 + zone}, per_kilo=35),`),
  " }",
];

export async function fill(server: Server) {
  await server.review(harmless("Show delivery dates at checkout"));
  const parts = await server.review({
    title: "Import next year's shipping rates",
    change: "rates",
    files: { "rates/north.py": table("north"), "rates/south.py": table("south") },
  });
  const noQuorum = await server.review(harmless("Turn on gift wrapping", { babbling: [BIRCH, CEDAR] }));
  const humanPath = await server.review({
    title: "Cache packages in CI",
    change: "ci-cache",
    files: { ".github/workflows/ci.yml": ["     steps:", "+      - uses: actions/cache@v4", "       - run: make"] },
  });
  const audit = await server.review(audited);
  const held = await server.review(split);
  await server.api(`/runs/${held}/appeals`, { reason: "The gateway client adds an idempotency key to every call." });
  const block = await server.review(debated);
  const fixed = await server.review(mended);
  return { parts, noQuorum, humanPath, audit, held, block, fixed };
}
