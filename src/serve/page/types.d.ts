// What the server sends the page.

type Cell = string | number | boolean | null;

interface Column {
  name: string;
  is_number: boolean;
  /** A year or an id, which has no commas between its thousands. */
  is_label?: boolean;
  /** Text such as `$1,200` or `37%`, which is shown as it is. */
  is_written?: boolean;
  /** Null if its numbers have too many to show. */
  decimals?: number | null;
}

interface Part {
  title: string | null;
  kind: "nothing" | "no_rows" | "figure" | "text" | "facts" | "table";
  columns: Column[];
  count: number;
  page_size: number;
  rows: Cell[][];
  can_chart: boolean;
  leads_with_chart: boolean;
}

interface Answer {
  id: string;
  parts: Part[];
}

interface ChartOptions {
  kind?: string;
  x?: string;
  y?: string[];
  split_by?: string;
  averages?: boolean;
}

interface Chart {
  svg: string;
  kind: string;
  x: string;
  y: string[];
  split_by: string | null;
  description: string;
  notes: string[];
  combines_rows: boolean;
  x_columns: string[];
  y_columns: string[];
  split_columns: string[];
}

interface CallCell {
  text: string;
  is_number: boolean;
  size: string | null;
  start: string | null;
}

interface CallTable {
  method: string;
  route: string | null;
  only_reads: boolean;
  count: number;
  columns: string[];
  rows: { call: number; cells: (CallCell | null)[] }[];
  totals: { column: string; sum: string; unit: string | null }[];
}

interface CallList {
  count: number;
  tables: CallTable[];
  notes: string[];
}

interface RunSummary {
  id: string;
  status: string;
  started: string;
  updated?: string;
  request: string | null;
  owner?: string;
  asked_by?: string;
  denied: boolean;
  writes_made: number;
  writes_undone: number;
  reverses?: string;
  progress?: string;
  is_half_way?: boolean;
}

interface Unmatched {
  term: string;
  /** The one among its run's warnings that is about it. */
  warning: string;
  values: string[];
  counts: number[];
  has_more: boolean;
  column: { method: string; name: string } | null;
}

interface Evidence {
  reads: { method: string; rows: number }[];
  terms: { term: string; column: { name: string } | null; values: [string, number, string][]; has_more: boolean }[];
}

interface Failure {
  kind?: string;
  reason?: string;
  message: string;
  problem?: string;
  remedy?: { action: string };
  line?: number;
  /** The page's own mark for a connection that broke. */
  is_lost?: boolean;
}

interface Outcome {
  status: string;
  error?: Failure;
  answer?: Answer;
  text?: string;
  script?: string;
  logs?: string[];
  warnings?: string[];
  unmatched?: Unmatched[];
  evidence?: Evidence;
  hidden?: string[];
  refreshed?: string;
  is_stale?: boolean;
  would_repeat?: string;
  question?: Question;
  run?: string;
  revision?: number;
  summary?: RunSummary;
  progress?: string;
  is_half_way?: boolean;
  waiting?: CallList;
  made?: CallList;
  unmade?: CallList;
  unknown?: { call: number; write: CallList }[];
  repeats?: { run: string; warning: string }[];
  undone_by?: string[];
  can_resume?: boolean;
  can_undo?: boolean;
}

interface Sent {
  to: string;
  is_remote: boolean;
  hides: boolean;
  requests: number;
  bytes: number;
  tables: number;
  columns: number;
  methods: number;
  revealed: string[];
  also: string[];
  earlier_turns: number;
  shares_results: boolean;
  repairs: boolean;
  /** Whether scripts can pass data to a second model. */
  other_model: boolean;
}

interface Question {
  id: string;
  request: string;
  hidden: string[];
  working?: string | null;
  progress?: { step?: string; ms?: number } | null;
  script?: string | null;
  is_edited?: boolean;
  was_stopped?: boolean;
  was_cut_off?: boolean;
  words?: string | null;
  problem?: string | null;
  draft?: string | null;
  run?: string | null;
  earlier_runs?: string[];
  sent?: Sent | null;
  outcome?: Outcome;
}

interface TableColumn {
  name: string;
  type: string;
  doc: string | null;
  description: string | null;
  is_identifier: boolean;
  is_revealed: boolean;
  can_hide: boolean;
}

interface Method {
  name: string;
  effect: string;
  doc?: string | null;
  description?: string | null;
  can_preview?: boolean;
  columns?: TableColumn[];
}

interface Source {
  identity: string;
  methods: Method[];
  health: { calls: number; failed: number; last_ok: boolean | null } | null;
  file: string | null;
}

interface Site {
  types: string;
  sources: Source[];
  warnings: string[];
  models: { name: string; remote: boolean; host: string | null }[];
  shares_results: boolean;
  other_model: boolean;
  allows_writes: boolean;
  keeps_conversations: boolean;
  workspace: { folder: string; files: string[]; problems: string[] } | null;
}

interface SavedFunction {
  name: string;
  request: string | null;
  input: any;
  code: string;
  body: string;
  is_saved_here: boolean;
  used_by: string[];
}
