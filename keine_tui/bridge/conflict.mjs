/** An edit cannot be applied as it was previewed. It is held, and `code` tells keine why. */
export class Conflict extends Error {
  constructor(code, detail = '') {
    super(detail)
    this.code = code
  }
}
