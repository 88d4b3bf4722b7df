import honesty from "../../../assets/honesty.json";
import { defineMessages, language } from "../i18n/language";
import { session } from "../state/session";
import { Card } from "../widgets/Card";

const messages = defineMessages({
  standIn: [
    (name: string) =>
      `This table runs on “${name}”, whose wiring is generated. The measured parts below are measured only in a real connectome.`,
    (name) => `本棋桌使用“${name}”，其连接是人工生成的。下面“实测”一栏只对真实连接组成立。`,
  ],
  credits: ["Credits", "致谢"],
  licences: ["Licences of the page's libraries", "本页面所用库的许可证"],
});

export function HonestyPanel() {
  const languageCode = language.value;
  return (
    <>
      {session.is_stand_in && <p class="warning">{messages.standIn(session.connectome)}</p>}
      <div class="cards honesty">
        {honesty.kinds.map(({ kind, title, parts }) => (
          <div key={kind} class={kind}>
            <Card title={title[languageCode]}>
              <dl>
                {parts.map(({ part, how }) => (
                  <div key={part.en}>
                    <dt>{part[languageCode]}</dt>
                    <dd>{how[languageCode]}</dd>
                  </div>
                ))}
              </dl>
            </Card>
          </div>
        ))}
        <Card title={messages.credits}>
          <dl>
            {honesty.credits.map(({ source, credit }) => (
              <div key={source}>
                <dt>{source}</dt>
                <dd>{credit[languageCode]}</dd>
              </div>
            ))}
          </dl>
          <a href="licences.txt">{messages.licences}</a>
        </Card>
      </div>
    </>
  );
}
