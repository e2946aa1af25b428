interface Search {
  status?: Status | null;
  /** integer, 1 to 100 */
  limit?: number | null;
}

interface Order {
  /** integer, at least 0 */
  id: number;
  /** integer, at least 0 */
  customerId: number;
  status: Status;
  /** In euros. (at least 0) */
  total: number;
  coupon: string | null;
  "Origin state": string;
  items: Item[];
}

interface Customer {
  /** integer, at least 0 */
  id: number;
  name: string;
  /** email */
  email: string;
  referrer: Customer | null;
}

interface Item {
  sku: string;
  /** integer, 1 to 99, default 1 */
  quantity: number;
}

interface ItemInput {
  sku: string;
  /** integer, 1 to 99, default 1 */
  quantity?: number;
}

/** "shipped": Has left the warehouse. */
type Status = "open" | "cancelled" | "shipped";

/** A small shop. */
declare const api: {
  /** Orders, newest first. */
  orders(search?: Search | null): Promise<Order[]>;
  /** @param id integer, at least 0 */
  customer(id: number): Promise<Customer>;
  /** Units in stock, by SKU. */
  stock(): { [key: string]: Item };
  /**
   * @param customerId integer, at least 0
   * @param items at least 1 items
   * @returns integer, at least 0
   * @writes
   */
  place(customerId: number, items: ItemInput[]): Promise<number>;
  /**
   * Refunds an order in full.
   * @param orderId integer, at least 0
   * @param reason Shown to the customer. (at least 5 characters)
   * @writes
   */
  refund(orderId: number, reason: string): Promise<void>;
};
