export default function AnalyticsPage(): null {
  return null;
}
