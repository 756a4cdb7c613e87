// The `--help` of every command, and what of an earlier one's is gone.

const PROGRAMS = ["golem", "styx-server"];

/** The text under a heading such as "Options". */
const section = (help, name) => new RegExp(`^${name}:\\n((?:(?: .*)?\\n)*)`, "m").exec(help)?.[1] ?? "";

async function walk(stage, command) {
  const { stdout } = await stage.run("reader", ...command, "--help");
  const names = [...section(stdout, "Commands").matchAll(/^ {2}(?!help\b)(\S+)/gm)].map((found) => found[1]);
  const pages = [`$ ${command.join(" ")} --help\n${stdout}`];
  for (const name of names) pages.push(await walk(stage, [...command, name]));
  return pages.join("");
}

/** As one text, in which each page follows its command line. */
export async function readHelp(stage) {
  return (await Promise.all(PROGRAMS.map((program) => walk(stage, [program])))).join("");
}

function choices(text) {
  const inline = /\[possible\s+values:\s([^\]]*)\]/.exec(text)?.[1].split(/,\s+/) ?? [];
  return [...inline, ...[...text.matchAll(/^ +- ([\w-]+)(?::|$)/gm)].map((found) => found[1])];
}

/** What a caller may give, and what it must. The names of values are free to change. */
function parse(help) {
  const offers = [];
  const add = (name, text) => offers.push(name, ...choices(text).map((choice) => `${name} = ${choice}`));
  const items = (name, start) =>
    section(help, name)
      .split(start)
      .filter((item) => item.trim());
  for (const item of items("Options", /^(?= {2}-\w| {6}--\w)/m)) {
    const [, short, long, values] = /^ +(?:(-\w),? )?(--[\w-]+)?((?: <[^>]+>)*)/.exec(item);
    for (const flag of [short, long].filter(Boolean)) add(flag + values.replace(/<[^>]+>/g, "VALUE"), item);
  }
  for (const [place, item] of items("Arguments", /^(?= {2}[<[])/m).entries()) {
    add(`argument ${place + 1}`, item);
    if (/^ +\S+\.\.\./.test(item)) offers.push(`argument ${place + 1}, repeated`);
  }

  const usage = /^Usage: (.*)/m.exec(help)[1].replace(/\[[^\]]*\]/g, "");
  // Each demand is a list, of which one must be given.
  const [flags, groups] = [/(--[\w-]+)(?: <[^<>|]+>)*/g, /<([^<>]*\|[^<>]*)>/g];
  const bare = usage.replace(flags, "$1");
  const demands = [...bare.matchAll(groups)].map((found) =>
    found[1].replace(/[A-Z_]+/g, "argument").split("|"),
  );
  const rest = bare.replace(groups, "");
  demands.push(...(rest.match(flags) ?? []).map((flag) => [flag.split(" ")[0]]));
  const needed = items("Arguments", /^(?= {2}[<[])/m).filter((item) => item.startsWith("  <"));
  demands.push(...needed.map((_, place) => [`argument ${place + 1}`]));
  if (rest.includes("<COMMAND>")) demands.push(["a command"]);
  return { offers, demands };
}

function commands(text) {
  const pages = text.split(/^\$ (?=.* --help$)/m).slice(1);
  return new Map(pages.map((page) => [page.slice(0, page.indexOf(" --help")), parse(page)]));
}

/** Each way in which a command line that suited `frozen` would be refused by `today`. */
export function breaksInHelp(frozen, today) {
  const now = commands(today);
  return [...commands(frozen)].flatMap(([command, was]) => {
    const is = now.get(command);
    if (!is) return [`${command} is gone`];
    const isMet = (demand) => was.demands.some((old) => old.every((one) => demand.includes(one)));
    return [
      ...was.offers
        .filter((offer) => !is.offers.includes(offer))
        .map((offer) => `${command}: ${offer} is gone`),
      ...is.demands
        .filter((demand) => !isMet(demand))
        .map((demand) => `${command} demands ${demand.join(" or ")}`),
    ];
  });
}
