import { describe, expect, test } from "vitest";
import {
  authorizerBindings,
  authorizerDeclarations,
  BOOL,
  Budget,
  CompileError,
  CostError,
  compile,
  DYN,
  EvaluationError,
  fromJson,
  INT,
  LazyMap,
  objectType,
} from "../../../machinery/cel/index.ts";

function run(source, object = {}, budget = new Budget()) {
  return compile(source, { variables: { object: DYN } }).evaluate({ object: fromJson(object) }, budget);
}

function thrown(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
}

describe("compiling", () => {
  test("a mistake is shown where it is", () => {
    expect(() => run("1 +\n  nothing")).toThrow(
      "ERROR: <input>:2:3: undeclared reference to 'nothing' (in container '')\n |   nothing\n | ..^",
    );
  });

  test.each([
    ["nesting", `${"(".repeat(40_000)}1`, "recursion limit"],
    ["a tall chain", `1${"+1".repeat(40_000)}`, "recursion depth"],
    ["length", `'${"a".repeat(100_000)}'`, "size exceeds limit"],
    ["a type of exponential size", `[1]${".map(a, {a: a})".repeat(60)}`, "too complex"],
    [
      "huge patterns",
      Array.from({ length: 500 }, (_, i) => `''.matches('[a-z]{1000}x{1000}${i}')`).join("||"),
      "too long to compile",
    ],
  ])("%s past the limit is refused", (_, source, message) => {
    expect(() => run(source)).toThrow(message);
  });

  test("random text compiles and runs, or is refused cleanly", () => {
    const atoms = [
      "1",
      "-1",
      "2u",
      "0.5",
      "'a'",
      "''",
      "b'\\xff'",
      "null",
      "true",
      "x",
      "object",
      "object.l",
      "object.s",
      "[]",
      "{}",
      "int",
      "dyn(1)",
      "optional.none()",
      "duration('1s')",
      "timestamp(1)",
      "ip('::1')",
    ];
    const forms = [
      "#+#",
      "#-#",
      "#/#",
      "#%#",
      "#<#",
      "#==#",
      "# in #",
      "#&&#",
      "#||#",
      "#?#:#",
      "!#",
      "-#",
      "(#)",
      "[#,#]",
      "[?#]",
      "{#:#}",
      "#[#]",
      "#[?#]",
      "#.a",
      "#.?a",
      "has(#.a)",
      "dyn(#)",
      "dyn(#)",
      "size(#)",
      "string(#)",
      "int(#)",
      "#.all(x,#)",
      "#.map(x,#)",
      "#.transformMap(x,y,#)",
      "#.transformMapEntry(x,y,#)",
      "#.optMap(x,#)",
      "#.orValue(#)",
      "#.format([#])",
      "'%s'.format([#])",
      "#.split(#)",
      "#.substring(#)",
      "#.findAll(#)",
      "#.join()",
      "#.sum()",
      "#.min()",
      "#.getHours(#)",
      "url(#)",
    ];
    const noise = "\"'\\()[]{}.,?:r0xe \n\ud800😀";
    let seed = 1;
    const below = (limit) => {
      seed = (seed * 48271) % 2147483647;
      return seed % limit;
    };
    const pick = (choices) => choices[below(choices.length)];
    const grow = (depth) => (depth && below(4) ? pick(forms).replace(/#/g, () => grow(depth - 1)) : pick(atoms));
    let ran = 0;
    for (let i = 0; i < 20_000; i++) {
      let source = grow(3);
      const at = below(source.length);
      if (i % 3 === 0) source = source.slice(0, at) + pick(noise) + source.slice(at + below(2));
      const error = thrown(() => run(source, { l: [1, "a", null], s: "a,b" }));
      if (!error) ran++;
      else if (!(error instanceof CompileError || error instanceof EvaluationError)) expect.fail(`${source}: ${error}`);
    }
    expect(ran).toBeGreaterThan(2000);
  });
});

describe("budgets", () => {
  const object = { list: Array.from({ length: 3000 }, (_, i) => i), text: "ab".repeat(20_000) };
  const often = (body) => `object.list.all(a, object.list.all(b, ${body}))`;

  test.each([
    ["plain loops", often("true")],
    ["constants, which cost nothing", often(`${"true && ".repeat(5000)}true`)],
    ["errors that are discarded", often("1 / (a - a) == 1 || true")],
    ["deep comparison", often("[object.list] == [object.list]")],
    ["a pattern with many states", often("!matches(object.text, '(a|b){1000}c')")],
    ["searches that each read to the end", "object.text.findAll('a(.*c)?') == []"],
    ["a result far longer than its parts", "object.text.replace('a', object.text) == ''"],
    ["doubling lists", `[[1]]${".map(a, a + a)".repeat(60)} == []`],
    ["a stop behind ||", `${often("true")} || true`],
  ])("stop %s", (_, source) => {
    expect(thrown(() => run(source, object))).toBeInstanceOf(CostError);
  });

  test("runs draw on one budget until it is spent", () => {
    const budget = new Budget(20_000);
    expect(run("object.list.all(a, a >= 0)", object, budget)).toBe(true);
    expect(thrown(() => run("object.list.all(a, a >= 0)", object, budget))).toMatchObject({ limit: "budget" });
  });

  test("a value too deep to compare is an error, not a crash", () => {
    const wrap = `.map(a, ${"dyn([".repeat(60)}a${"])".repeat(60)})`;
    expect(thrown(() => run(`[1]${wrap.repeat(120)}.all(a, a == a)`))).toEqual(
      new EvaluationError("value is nested too deeply"),
    );
  });
});

describe("for admission", () => {
  test("a lazy field is computed once, and only if it is read", () => {
    const read = [];
    const program = compile("variables.a + variables.a == 2 || variables.b", {
      variables: { variables: objectType("variables", { a: INT, b: BOOL }) },
    });
    const variables = new LazyMap(
      () => ["a", "b"],
      (name) => BigInt(read.push(name)),
    );
    expect(program.evaluate({ variables }, new Budget())).toBe(true);
    expect(read).toEqual(["a"]);
  });

  test("keys that JavaScript inherits are ordinary keys", () => {
    expect(run("object.__proto__ == 1 && !has(object.constructor)", JSON.parse('{"__proto__": 1}'))).toBe(true);
  });

  test("the authorizer is asked what the expression spells, twice at most", () => {
    const asked = [];
    const authorize = (question) => ({ allowed: asked.push(question) === 1, reason: "because" });
    const bindings = authorizerBindings(authorize, { group: "apps", resource: "deployments", name: "web" });
    const ask = (source) => compile(source, authorizerDeclarations()).evaluate(bindings, new Budget());
    expect(ask("authorizer.requestResource.subresource('scale').check('update').allowed()")).toBe(true);
    expect(ask("authorizer.serviceAccount('n', 'a').path('/healthz').check('get').reason()")).toBe("because");
    expect(asked).toEqual([
      { group: "apps", resource: "deployments", name: "web", subresource: "scale", verb: "update" },
      { serviceAccount: { namespace: "n", name: "a" }, path: "/healthz", verb: "get" },
    ]);
    expect(
      thrown(() => ask("['a', 'b', 'c'].exists(verb, authorizer.group('').resource('pods').check(verb).allowed())")),
    ).toBeInstanceOf(CostError);
  });
});
