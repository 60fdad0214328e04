/** The side stores that `main` tells of every change of configuration. One that was never used is never woken. */
export class Followers {
  readonly #sql: SqlStorage;
  #names: readonly string[];

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    this.#names = JSON.parse(sql.exec<{ followers: string }>("SELECT followers FROM state").one().followers);
  }

  get names(): readonly string[] {
    return this.#names;
  }

  add(name: string): void {
    if (this.#names.includes(name)) return;
    this.#names = [...this.#names, name];
    this.#sql.exec("UPDATE state SET followers = ?", JSON.stringify(this.#names));
  }
}
