// The frame around every page: the menu, and what stands between a visitor and a section.

import "./shell.css";

import { Compass, KeyRound, Lock, Monitor, Moon, Sun } from "lucide-react";
import { Component, Suspense, useEffect, useRef, type ReactNode } from "react";
import { tokenOf } from "styx-client/internal/pay";
import { Link, Redirect, useLocation } from "wouter";

import { NoKeys } from "../pages/sign-in/NoKeys";
import { SignIn } from "../pages/sign-in/SignIn";
import { shorten } from "../ui/format";
import { Page } from "../ui/layout";
import mark from "../ui/mark.svg";
import { Badge, Empty, Loading, Problem } from "../ui/states";
import { theme } from "../ui/theme";
import { Toasts } from "../ui/toast";
import { useDoor, useServerInfo } from "../visit/context";
import { SECTIONS, type Section } from "./sections";

const THEMES = { system: [Monitor, "light"], light: [Sun, "dark"], dark: [Moon, "system"] } as const;

export function Shell(): ReactNode {
  const [{ visit, lock }, [path]] = [useDoor(), useLocation()];
  const main = useRef<HTMLElement>(null);
  const section = SECTIONS.find((section) => `${path}/`.startsWith(`${section.path}/`));
  const offered = SECTIONS.filter(({ needs }) =>
    needs === "operator" ? visit?.session.granted.operator : visit !== null || needs === "nothing",
  );
  useEffect(() => {
    scrollTo(0, 0);
  }, [path]);
  return (
    <div className="shell">
      <button type="button" className="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <header>
        <div className="brand">
          <Link href="/">
            <img src={mark} alt="" width={28} height={28} />
            Styx
          </Link>
          <Terms />
        </div>
        <nav aria-label="Sections">
          {!visit && (
            <Link href="/" aria-current={section?.needs === "nothing" ? undefined : "page"}>
              <KeyRound aria-hidden /> Sign in
            </Link>
          )}
          {offered.map((one) => (
            <Link key={one.path} href={one.path} aria-current={one === section ? "page" : undefined}>
              <one.icon aria-hidden /> {one.name}
            </Link>
          ))}
        </nav>
        <div className="who">
          {visit && (
            <>
              <code className="muted" title={visit.session.owner}>
                {shorten(visit.session.owner)}
              </code>
              <button type="button" className="small" onClick={() => lock()}>
                <Lock aria-hidden /> Lock
              </button>
            </>
          )}
          <ThemeButton />
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Boundary key={section?.path}>
          <Suspense fallback={<Loading />}>
            <Gate section={section} isHome={path === "/"} />
          </Suspense>
        </Boundary>
      </main>
      <Toasts />
    </div>
  );
}

function Gate({ section, isHome }: { section: Section | undefined; isHome: boolean }): ReactNode {
  const { visit } = useDoor();
  if (section?.needs === "nothing") return <section.Page />;
  if (!section && !isHome) {
    return (
      <Page title="Not found">
        <Empty icon={Compass} title="There is no such page">
          <Link href="/">Go to the start</Link>
        </Empty>
      </Page>
    );
  }
  if (!visit) return <SignIn />;
  const obstacle = visit.account instanceof Error ? visit.account : null;
  if (!section)
    return <Redirect replace href={obstacle && visit.session.granted.operator ? "/operator" : "/golems"} />;
  return section.needs === "keys" && obstacle ? <NoKeys obstacle={obstacle} /> : <section.Page />;
}

/** Whether the money is real. */
function Terms(): ReactNode {
  const { data: info } = useServerInfo();
  if (!info) return null;
  if (info.payments === "free") return <Badge>Free</Badge>;
  const token = tokenOf(info);
  if (!token) return <Badge tone="bad">Unknown network</Badge>;
  if (info.payments === "sandbox") return <Badge tone="warn">Play money</Badge>;
  return token.isTest ? <Badge tone="warn">Test network</Badge> : <Badge tone="info">{token.label}</Badge>;
}

function ThemeButton(): ReactNode {
  const chosen = theme.use();
  const [Icon, next] = THEMES[chosen];
  const label = `Theme: ${chosen}. Change to ${next}`;
  return (
    <button
      type="button"
      className="quiet small"
      aria-label={label}
      title={label}
      onClick={() => theme.set(next)}
    >
      <Icon aria-hidden />
    </button>
  );
}

/** A page that fails leaves the menu, and so the lock, in reach. */
class Boundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  override state: { error: Error | null } = { error: null };

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <Page
        title="This page failed"
        lead="Styx may have been out of reach, or upgraded, since the portal was loaded."
      >
        <Problem error={this.state.error} />
        <div className="row">
          <button type="button" onClick={() => location.reload()}>
            Reload, and sign in again
          </button>
        </div>
      </Page>
    );
  }
}
