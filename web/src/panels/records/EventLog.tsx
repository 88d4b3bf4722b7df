import { formatEvent } from "../../i18n/events";
import { defineMessages } from "../../i18n/language";
import { events, hasFeature } from "../../state/session";
import { Card } from "../../widgets/Card";
import { DownloadLink } from "../../widgets/DownloadLink";
import { ScrollArea } from "../../widgets/ScrollArea";

const messages = defineMessages({ log: ["Event log", "事件日志"] });
const timeFormat = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });

export function EventLog() {
  return (
    <Card
      title={messages.log}
      aside={hasFeature("eventExport") && <DownloadLink file={{ kind: "events" }} label="CSV" />}
    >
      <ScrollArea label={messages.log}>
        <ul class="log">
          {events.value.toReversed().map((event) => (
            <li key={event.id}>
              <span class="note">{timeFormat.format(1000 * event.time)}</span> {formatEvent(event)}
            </li>
          ))}
        </ul>
      </ScrollArea>
    </Card>
  );
}
