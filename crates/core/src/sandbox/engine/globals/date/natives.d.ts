/** A time zone. Times are milliseconds since 1970, and NaN gives NaN. */
interface Clock {
  /** What to add to `time` for local time. */
  offset(time: number): number;
  /** The local year, month from 0, day, weekday, hour, minute, second and millisecond. */
  fields(time: number): number[];
  field(time: number, index: number): number;
  /** The time at which the zone's clocks show what UTC's show at `local`. */
  instant(local: number): number;
  /** 1 in summer time, and else 0. */
  summer(time: number): number;
}

interface ZoneNames {
  id: string;
  /** In English: standard time, then summer time if it ever had one. */
  titles: string[];
  /** From each second on: by offset in seconds, an index into a locale's names of zones. */
  periods: [since: number, names: Record<number, number>][];
}

/** What `mod.rs` gives. */
interface DateNatives {
  /** The run's time zone. */
  name: string;
  parse(text: string): number;
  zone(name: string): Clock | undefined;
  names(name: string): ZoneNames | undefined;
}
