/** One sale. */
interface Sale {
  /** YYYY-MM-DD. */
  date: string;
  region: Region;
  product: string;
  /** integer, at least 0 */
  units: number;
  /** In euros. */
  revenue: number;
}

type Region = "North" | "South" | "East" | "West";

declare const api: {
  /**
   * The sales of one year.
   * @param year integer, 2000 to 2100
   */
  sales(year: number): Promise<Sale[]>;
};
