//! The examples in `--help`. Each shows under the command that it runs, and under the groups that hold that.

use clap::Command;

const EXAMPLES: &str = r#"
init --name ada
init --name bo --recovery-code code.txt
init --name cy --inherit ada
enrol --name ada-2
remember "Gas on Base is cheapest around 04:00 UTC"
remember "The Zephyr oracle freezes on Sundays" --kind warning --domain lending --confidence 0.9
edit ID --confidence 0.3 --reason "It did not hold in March"
forget ID
validate ID confirmed
outcome ID failure --pnl -12
recall "when is gas cheap?"
recall oracle --kind warning --since 2026-03-01 --limit 3 --json
recall "can I trust Zephyr?" --from lethe
show ID
playbook 2
import notes/ --dry-run
import facts.csv --dates dmy
import mem0.json.gz
export --format csv
mcp --max-spend 0.50
gateway
gateway --openai http://127.0.0.1:11434/v1 --downgrade llama3:70b=llama3:8b
gateway reconcile --since 2026-03-01
sync --max-spend 0.05
run --interval 60
episode --domain swaps --signal gas_high --outcome slippage --pnl -12
predict --domain swaps --signal gas_high --stakes 0.8
resolve ID --outcome slippage
life insights
life events --follow
self add voice "Say how sure I am."
self patches
observe --logs day.jsonl.gz
augment "Should I borrow from Zephyr?"
backup --ttl 365d
restore --golem ada
die --cause "The strategy was retired" --advice "Keep out of Zephyr"
vault put report.pdf
vault list --golem ada
vault download ID -o bundle.jsonl
vault extend ID --ttl 30d
lethe preview
lethe ask "can I trust Zephyr?"
models suggest "Everyone is withdrawing at once; should I?"
models report base-rates --decision exit-42 --quality 0.8
market sell guide.md --title "Lending pitfalls" --price 0.50
market sell --grimoire --only-domain lending --dry-run
market browse "oracle risk" --max-price 1
market buy ID --max-spend 1
market review ID --accuracy 5 --actionability 4 --novelty 3
credit add 1
owner list
owner revoke ada
owner allowance ada 5
owner withdraw all
owner move https://styx.example --dry-run
owner move https://styx.example --max-spend 2
completions bash
"#;

const FIRST_STEPS: &str = r#"First steps:
  golem init
  golem remember "Gas on Base is cheapest around 04:00 UTC"
  golem recall "when is gas cheap?"
  golem sync
  golem doctor

Exits with 0 on success, 75 if Styx could not be reached, 2 for a misused command, and 1 otherwise."#;

fn add_under(mut command: Command, above: &str) -> Command {
    let path = format!("{above}{} ", command.get_name());
    let own = EXAMPLES.lines().filter(|line| format!("{line} ").starts_with(&path));
    let shown: String = own.map(|line| format!("\n  golem {line}")).collect();
    if !shown.is_empty() {
        let before = command.get_after_help().map_or(String::new(), |words| format!("{words}\n\n"));
        command = command.after_help(format!("{before}Examples:{shown}"));
    }
    command.mut_subcommands(|command| add_under(command, &path))
}

pub fn add(golem: Command) -> Command {
    golem.after_help(FIRST_STEPS).mut_subcommands(|command| add_under(command, ""))
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};
    use shared_proto::ids::EntryId;

    use super::{super::Cli, *};

    #[test]
    fn each_example_is_a_command_and_shows_in_its_help() {
        for example in EXAMPLES.trim().lines() {
            let line = example.replace(" ID", &format!(" {}", EntryId::derived_from(b"")));
            let words = line.split('"').enumerate().flat_map(|(at, part)| match at % 2 {
                0 => part.split_whitespace().collect(),
                _ => vec![part],
            });
            let words: Vec<_> = ["golem"].into_iter().chain(words).collect();
            Cli::try_parse_from(&words).map_err(|error| format!("{example}: {error}")).unwrap();
            let help = add(Cli::command()).try_get_matches_from([&words[..], &["--help"]].concat());
            let unwrapped = help.unwrap_err().to_string().split_whitespace().collect::<Vec<_>>().join(" ");
            assert!(unwrapped.contains(example), "{example}");
        }
    }
}
