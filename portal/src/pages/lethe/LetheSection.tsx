import "./lethe.css";

import type { ReactNode } from "react";
import { Redirect, Route, Switch, useLocation } from "wouter";

import { Loaded } from "../../ui/states";
import { Needs } from "../sign-in/Needs";
import { DomainsPage } from "./domains/DomainsPage";
import { ModerationPage } from "./moderation/ModerationPage";
import { ProposalsPage } from "./proposals/ProposalsPage";
import { useLetheInfo } from "./queries";
import { SearchPage } from "./search/SearchPage";
import { LineagePage } from "./standing/LineagePage";
import { StandingPage } from "./standing/StandingPage";

export default function LetheSection(): ReactNode {
  const [[path], info] = [useLocation(), useLetheInfo()];
  const back = /^(.*)\/sign-in$/.exec(path)?.[1];
  if (back)
    return (
      <Needs>
        <Redirect replace href={back} />
      </Needs>
    );
  return (
    <Loaded query={info}>
      {(lethe) => (
        <Switch>
          <Route path="/lethe">
            <DomainsPage lethe={lethe} />
          </Route>
          <Route path="/lethe/search">
            <SearchPage lethe={lethe} />
          </Route>
          <Route path="/lethe/standing">
            <StandingPage />
          </Route>
          <Route path="/lethe/lineages/:hash">{({ hash }) => <LineagePage key={hash} hash={hash} />}</Route>
          <Route path="/lethe/proposals">
            <ProposalsPage lethe={lethe} />
          </Route>
          <Route path="/lethe/moderation">
            <ModerationPage />
          </Route>
          <Redirect replace href="/lethe" />
        </Switch>
      )}
    </Loaded>
  );
}
