declare const api: {
  /**
   * How many orders a customer has placed.
   * @param customerId integer, at least 0
   * @returns integer, at least 0
   */
  orderCount(customerId: number): Promise<number>;
};
