import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";

interface Props {
  lethe: Api["LetheInfo"];
  /** None stands for all. */
  chosen: string[];
  onChange: (chosen: string[]) => void;
}

export function DomainPicker({ lethe, chosen, onChange }: Props): ReactNode {
  const toggle = (name: string) =>
    onChange(chosen.includes(name) ? chosen.filter((one) => one !== name) : [...chosen, name].sort());
  return (
    <fieldset>
      <legend>
        Domains <span className="unit">All, if none is ticked</span>
      </legend>
      <div className="row lethe-picker">
        {lethe.domains.map(({ name }) => (
          <label key={name} className="choice">
            <input type="checkbox" checked={chosen.includes(name)} onChange={() => toggle(name)} />
            {name}
          </label>
        ))}
      </div>
    </fieldset>
  );
}
