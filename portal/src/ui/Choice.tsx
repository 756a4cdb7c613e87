import type { ReactNode } from "react";

interface ChoiceProps {
  group: string;
  title: string;
  note: ReactNode;
  checked: boolean;
  onChoose: () => void;
  children?: ReactNode;
}

/** One of a group of radio buttons. Its children stand at its end. */
export function Choice({ group, title, note, checked, onChoose, children }: ChoiceProps): ReactNode {
  return (
    <label className="choice wide">
      <input type="radio" name={group} checked={checked} onChange={onChoose} />
      <span>
        <strong>{title}</strong> <span className="small muted">{note}</span>
      </span>
      {children}
    </label>
  );
}
