// Asking for things, and acting on them.

import { useId, useRef, useState, type ComponentProps, type ReactNode } from "react";

import { Problem, Spinner } from "./states";

interface Labelled {
  label: string;
  hint?: ReactNode;
}

type Control = (props: { id: string; "aria-describedby"?: string }) => ReactNode;

export function Field({ label, hint, children }: Labelled & { children: Control }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} className="small muted">
          {hint}
        </p>
      )}
    </div>
  );
}

/** Keeps a browser from saving what is typed, or sending it to be spell-checked. */
export const PRIVATE = { autoComplete: "off", autoCapitalize: "off", autoCorrect: "off", spellCheck: false };

type InputProps = Labelled &
  Omit<ComponentProps<"input">, "onChange"> & { onChange: (value: string) => void };

export function Input({ label, hint, onChange, ...input }: InputProps): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(props) => (
        <input {...PRIVATE} {...props} {...input} onChange={(event) => onChange(event.target.value)} />
      )}
    </Field>
  );
}

type TextAreaProps = Labelled &
  Omit<ComponentProps<"textarea">, "onChange"> & { onChange: (value: string) => void };

export function TextArea({ label, hint, onChange, ...area }: TextAreaProps): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(props) => (
        <textarea
          rows={4}
          {...PRIVATE}
          {...props}
          {...area}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

interface ChoiceProps<T extends string> {
  label: string;
  /** Each value, and what it is called. */
  options: (readonly [T, string])[];
  value: T;
  onChange: (value: T) => void;
}

export function optionsOf<T extends string>(names: Record<T, string>): [T, string][] {
  return Object.entries(names) as [T, string][];
}

export function Select<T extends string>({
  label,
  hint,
  options,
  value,
  onChange,
}: ChoiceProps<T> & Labelled): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(props) => (
        <select {...props} value={value} onChange={(event) => onChange(event.target.value as T)}>
          {options.map(([option, name]) => (
            <option key={option} value={option}>
              {name}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Segments<T extends string>({ label, options, value, onChange }: ChoiceProps<T>): ReactNode {
  return (
    <div className="segments" role="group" aria-label={label}>
      {options.map(([option, name]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {name}
        </button>
      ))}
    </div>
  );
}

export interface Action<A extends unknown[]> {
  run: (...args: A) => void;
  pending: boolean;
  error: Error | null;
}

/** Runs `work` once at a time, and keeps its error. */
export function useAction<A extends unknown[]>(work: (...args: A) => unknown): Action<A> {
  const [state, setState] = useState<{ pending: boolean; error: Error | null }>({
    pending: false,
    error: null,
  });
  const running = useRef(false);
  const attempt = async (...args: A) => {
    running.current = true;
    setState({ pending: true, error: null });
    try {
      await work(...args);
      setState({ pending: false, error: null });
    } catch (error) {
      setState({ pending: false, error: error instanceof Error ? error : new Error(String(error)) });
    }
    running.current = false;
  };
  return { ...state, run: (...args) => void (running.current || attempt(...args)) };
}

interface FormProps {
  /** What it throws is shown, and what was typed stays. */
  action: () => unknown;
  submit: string;
  danger?: boolean;
  onCancel?: () => void;
  children?: ReactNode;
}

export function Form({ action, submit, danger, onCancel, children }: FormProps): ReactNode {
  const { run, pending, error } = useAction(action);
  return (
    <form
      className="stack"
      aria-busy={pending}
      onSubmit={(event) => {
        event.preventDefault();
        run();
      }}
    >
      {children}
      {error && <Problem error={error} />}
      <div className="row end">
        {onCancel && (
          <button type="button" disabled={pending} onClick={onCancel}>
            Cancel
          </button>
        )}
        <button type="submit" className={danger ? "primary danger" : "primary"} aria-disabled={pending}>
          {pending && <Spinner />}
          {submit}
        </button>
      </div>
    </form>
  );
}
