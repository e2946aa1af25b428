interface Patient {
  name: string;
  /** email */
  email: string;
  /** integer, 0 to 255 */
  age: number;
  diagnosis: string;
}

declare const api: {
  /** Every patient. */
  patients(): Promise<Patient[]>;
};
