import { MessageSquare } from "lucide-react";
import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";

import { formatTime, formatWord } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Empty, Loaded } from "../../../ui/states";
import { More } from "../../../ui/Table";
import { Written } from "../../../ui/values";
import { publicHttp, usePages } from "../../shared/queries";
import { Stars } from "../labels";
import { MARKS } from "../names";

const REVIEWS_A_PAGE = 10;

export function Reviews({ listing: { id, rating } }: { listing: Api["Listing"] }): ReactNode {
  const reviews = usePages(["market", "reviews", id], (cursor) => {
    const params = { path: { listing: id }, query: { cursor, limit: REVIEWS_A_PAGE } };
    return body(publicHttp.GET("/v1/styx/marketplace/listings/{listing}/reviews", { params }));
  });
  return (
    <Card title="Reviews" actions={rating && <Stars rating={rating} />}>
      {rating && (
        <dl className="market-marks">
          {MARKS.map((mark) => (
            <div key={mark}>
              <dt className="small muted">{formatWord(mark)}</dt>
              <dd className="market-price">
                {rating[mark].toFixed(1)} <span className="unit">of 5</span>
              </dd>
            </div>
          ))}
        </dl>
      )}
      <Loaded query={reviews}>
        {(items) =>
          items.length === 0 ? (
            <Empty icon={MessageSquare} title="No reviews yet">
              <p>Only those who paid for it can write one.</p>
            </Empty>
          ) : (
            items.map(({ at, marks }, index) => (
              <article key={index} className="stack tight market-details">
                <p className="small muted">
                  {[
                    formatTime(at, "date"),
                    ...MARKS.map((mark) => `${formatWord(mark)} ${marks[mark]}`),
                  ].join(" · ")}
                </p>
                {marks.text && <Written>{marks.text}</Written>}
              </article>
            ))
          )
        }
      </Loaded>
      <More query={reviews} />
    </Card>
  );
}
