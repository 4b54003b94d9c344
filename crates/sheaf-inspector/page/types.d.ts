// What the server answers, and the edits that it takes. `src/protocol.rs` has the requests.

/** An entity, such as `12v3`. */
type Id = string;
type Step = { field: string } | { item: number } | { key: number } | "inside";
type Action = { set: string } | { variant: string } | { present: boolean } | { delete: number } | "push";
type Owner =
  | { kind: "component"; name: string; entities: Id[] }
  | { kind: "resource"; name: string }
  | { kind: "link"; name: string; source: Id; target: Id };
type Edit =
  | { kind: "field"; of: Owner; steps: Step[]; action: Action }
  | { kind: "add" | "remove"; entities: Id[]; component: string }
  | { kind: "spawn"; prefab: string | null }
  | { kind: "duplicate" | "despawn"; entities: Id[] }
  | { kind: "reparent"; entities: Id[]; parent: string | null }
  | { kind: "key"; entity: Id; key: string }
  | { kind: "rename"; entity: Id; name: string };

/** One part of a value. Numbers are text, so that 64-bit integers stay exact. */
interface ValueNode {
  kind: string;
  step: Step;
  doc: string;
  text: string;
  mixed: boolean;
  min: string | null;
  max: string | null;
  target: string | null;
  variants: [name: string, doc: string][];
  length: number;
  children: ValueNode[];
}

interface Status {
  title: string;
  simulated: boolean;
  entities: number;
  revision: number;
  undo: string | null;
  redo: string | null;
  unsaved: boolean;
  outputs: { label: string; path: string }[];
  timeline: { paused: boolean; frame: number; span: [number, number] | null; problem: string | null };
}

interface Named { id: Id; name: string | null }
interface Row extends Named { summary: string; depth: number; children: number; alive: boolean; stand_in: boolean; transient: boolean }
interface Rows { total: number; first: number; rows: Row[]; stale: boolean; found: number | null }
interface Card { name: string; doc: string; holders: number; node: ValueNode | null; problem: string | null }
interface Links { name: string; outgoing: boolean; total: number; others: [Named, ValueNode | null][] }
interface Details {
  entities: Named[];
  key: string | null;
  scene_name: string | null;
  stand_in: boolean;
  transients: number;
  ancestors: Named[];
  archetypes: string[];
  components: Card[];
  links: Links[];
}
interface Offer { name: string; doc: string; category: string | null; default: string; axes: string[]; categories: string[]; more: boolean }
interface Outcome { spawned: Id[]; lost: string[] }
interface Series { name: string; phase: string; micros: number[] }
type Shade = number | string | null;
type Point = [id: Id, x: number, y: number];

/** The answer to each request. */
interface Answers {
  status: Status;
  catalogue: { components: Offer[]; prefabs: string[] };
  outline: Rows;
  details: Details;
  resources: Card[];
  plot: { total: number; points: Point[]; shades: Shade[]; selected: Point[] };
  timings: Series[];
  memory: { bytes: number; count: number; tables: { components: string[]; sparse: boolean; rows: number; bytes: number }[] };
  traffic: { rate: number; count: number; clients: { id: string; rate: number; types: [string, number][] }[] } | null;
  edit: Outcome;
  undo: Outcome;
  redo: Outcome;
  pause: Status;
  resume: Status;
  step: Status;
  scrub: Status;
  seek: Status;
  save: Status & { left_out: { text: string; is_loss: boolean }[] };
}
