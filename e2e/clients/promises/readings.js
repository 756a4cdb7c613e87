// What the commands that only read say of a world. A later release may say more, and nothing else.

import { ADA, BO, CY, DEE, SOL } from "./story.js";

/** Members that follow the clock, or the reading itself. A listing's `seller` has a reputation that fades. */
const FLEETING = ["last_seen_at", "price", "seller"];

const questions = (known) => ({
  [ADA]: ["export", "testament", `show ${known.entry}`],
  [BO]: [
    ...[
      "export",
      "playbook",
      "self",
      "self patches",
      "life insights",
      "life dreams",
      "life lineage",
      "life events",
    ],
    ...["vault list", "owner list", "owner statement", "owner withdrawals"],
    ...["market listings", "market sales", "market disputes", `market show ${known.bought[0]}`],
    ...["lethe entries", "lethe proposals", "lethe appeals", "lethe log", "lethe subscriptions"],
  ],
  [CY]: ["export", "budget"],
  [DEE]: ["export"],
  [SOL]: ["export", "artifacts"],
});

/** The JSON values that a command prints. A long integer becomes a string, to keep its digits. */
export async function ask(world, golem, command) {
  const { stdout } = await world.run(golem, "golem", ...command.split(" "), "--json");
  const exact = stdout.replace(/"(?:[^"\\]|\\.)*"|-?[\d.]+(?:e[-+]?\d+)?/g, (token) =>
    /^-?\d{16,}$/.test(token) ? `"${token}"` : token,
  );
  const lasting = (name, value) => (FLEETING.includes(name) ? undefined : value);
  return exact
    .trim()
    .split(/\n(?=[{[])/)
    .map((text) => JSON.parse(text, lasting));
}

export async function takeReadings(world, known) {
  const readings = [];
  for (const [golem, commands] of Object.entries(questions(known))) {
    for (const command of commands) readings.push({ golem, command, said: await ask(world, golem, command) });
  }
  return readings;
}

/** `today`, less the members that `frozen` does not have. */
export function asFarAs(frozen, today) {
  if (Array.isArray(today)) return today.map((item, place) => asFarAs(frozen?.[place], item));
  if (![frozen, today].every((value) => value && typeof value === "object")) return today;
  return Object.fromEntries(Object.keys(frozen).map((name) => [name, asFarAs(frozen[name], today[name])]));
}
