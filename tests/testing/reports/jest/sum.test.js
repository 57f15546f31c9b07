describe("sum", () => {
  it("has a header", () => {});
  it.skip("a header", () => {});
  it.todo("rounds");
  it("never rounds", () => {});
  it.each([1, 2])("adds %i", () => {});
  it.skip.each(["a"])("drops %s", () => {});
  it("drops nothing", () => {});
  it.each([{ name: "comma" }])("quotes a $name", () => {});
  describe.each(["csv"])("as %s", () => {
    it("ends with a newline", () => {});
  });
});
