// The API's records as the page uses them, and the page's own state.

declare function SwaggerUIBundle(options: object): void;
declare function registerProcessor(name: string, processor: unknown): void;
declare const sampleRate: number;
declare class AudioWorkletProcessor {
  port: MessagePort;
}

interface Job {
  id: string;
  kind: string;
  status: "queued" | "running" | "succeeded" | "failed" | "cancelled";
  progress: number;
  filename: string | null;
  source: string | null;
  talker: string | null;
  created_at: string;
  expires_at: string | null;
  result: any;
  error: { detail: string } | null;
  links: Record<string, string>;
}

interface Speaker {
  id: string;
  name: string | null;
  speech_seconds: number;
  enrolments: { id: string; filename: string | null; speech_seconds: number; created_at: string }[];
}

interface Segment {
  start: number;
  end: number;
  speaker: string | null;
  talker: string | null;
  channel: number | null;
}

interface Talker {
  talker: string;
  speaker: string | null;
  seconds: number;
}

interface Page<Item> {
  items: Item[];
  next: string | null;
}

interface Shape {
  tag: string;
  props: Record<string, any>;
  children: (Shape | string)[];
}
type View = Shape | string | false | null | undefined | View[];

interface Route {
  section: string;
  id: string;
  query: URLSearchParams;
}

interface Resource<Data = any> {
  data?: Data;
  error?: import("./app/api.js").Problem;
  file: boolean;
  stale: boolean;
  loading: boolean;
  neededAt: number;
}

interface Action {
  key: string | null;
  stop: AbortController;
  sent?: number;
  waiting?: boolean;
  error?: string;
  upload?: File;
}

type Values = Record<string, any>;

interface Field {
  name: string;
  label: string;
  type: "check" | "choice" | "number" | "text" | "password" | "file" | "people" | "enrolee";
  help?: string;
  initial?: unknown;
  options?: [value: string, label: string][];
  /** Attributes of its control. */
  limits?: Record<string, unknown>;
  several?: boolean;
  required?: boolean;
  /** It is under "More options". */
  more?: boolean;
  /** It only decides which other fields show. */
  unsent?: boolean;
  when?: (values: Values) => unknown;
}

interface Live {
  speaking: boolean;
  noise: number | null;
  /** Null for a stranger, and undefined until anybody is judged. */
  speaker?: string | null;
  /** Peaks of the latest blocks, from 0 to 1. */
  before: number;
  after: number;
  warning?: string;
  stop: () => void;
}

interface State {
  key: string | null;
  /** The service has refused that key, or the lack of one. */
  locked: boolean;
  route: Route;
  resources: Map<string, Resource>;
  drafts: Map<string, Values>;
  actions: Map<string, Action>;
  microphone: { seconds: number; stop: (keep: boolean) => void } | null;
  live: Live | null;
  player: { time: number; playing: boolean; after: boolean; clip: string; broken: Set<string> };
}
