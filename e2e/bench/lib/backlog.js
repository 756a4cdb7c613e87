// The work that a Styx server has yet to do, by its metrics.

export async function backlog(url) {
  const headers = { authorization: `Bearer ${process.env.STYX_METRICS_TOKEN}` };
  const text = await (await fetch(`${url}/metrics`, { headers })).text();
  const gauge = (name) => Number(new RegExp(`^styx_${name} (\\S+)$`, "m").exec(text)[1]);
  return {
    unconfirmedUsdc: gauge("unconfirmed_usdc"),
    lateJobs: gauge("jobs_late"),
    jobsGivenUp: gauge("jobs_given_up"),
  };
}
