// Word lists that hint at an outcome. None decides alone: each is combined with colour, position or request data.

function anyOf(...patterns: string[]): RegExp {
  return new RegExp(String.raw`(?<![\p{L}\p{N}])(?:${patterns.join("|")})`, "iu");
}

const CJK_REFUSAL = /错误|失败|无效|无法|已存在|必填|錯誤|失敗|エラー|できません|無効|必須|오류|실패/;

const REFUSAL = anyOf(
  String.raw`errors?\b|fail(ed|ure|s)?\b|invalid|incorrect|wrong|unable|denied|forbidden|unauthori[sz]ed|refused|rejected|declined`,
  String.raw`(can|could|did|was|were|is|are|has|have|does|do|may|must) ?(not|n['’]t)\b|can['’]t|cannot|won['’]t`,
  "not ([a-z]+ed|valid|found|sent|available|possible|enough|unique)|no (such|permission|longer)",
  String.raw`already|duplicate|required|mandatory|missing|must\b|exceed|too (long|short|large|big|small|many|much|high|low)`,
  String.raw`expired|timed out|(connection|network) (lost|closed|problem)|disconnected|insufficient|out of stock|conflict|locked\b`,
  "sorry|oops|problem|try again|please (enter|select|choose|provide|fill|correct|specify|fix|check|log ?in|sign ?in)",
  "fehl(er|geschlagen)|ungültig|nicht|bereits|erreur|échec|échoué|impossible|déjà|obligatoire|inválid|no se (pudo|puede)|ya existe",
  "obligatorio|errore|non valid|erro\\b|falh|fout|mislukt|ongeldig|błąd|nie można|ошибк|не удалось|неверн|hata\\b",
);
const NO_REFUSAL =
  /\b(no|0|zero|without|with no) (errors?|failures?|problems?|conflicts?|duplicates?)|\b0 failed|can(not|'t|’t| not) be (undone|reversed|recovered|restored)|(errors?|failed):? 0\b/gi;
const SUCCESS = anyOf(
  String.raw`success|succeeded|saved|created|added|updated|changed|deleted|removed|sent\b|stored|submitted|published|uploaded|imported`,
  String.raw`moved|renamed|archived|copied|done\b|completed?\b|thank|confirmed|accepted|paid\b|placed`,
  "erfolgreich|gespeichert|gelöscht|succès|enregistré|supprimé|éxito|guardado|correctamente|salvato|sucesso|opgeslagen|zapisan|успешно|сохранен",
);
const WARNING = anyOf(
  String.raw`(?<=^\P{L}*)(warning|caution|note|notice|tip|hint|reminder|heads up|achtung|warnung|attention|avertissement|advertencia)\b`,
  "(cannot|can['’]t|can not) be (undone|reversed|recovered|restored)|are you sure|irreversible|permanently",
);

export function saysRefusal(text: string): boolean {
  return REFUSAL.test(text.replace(NO_REFUSAL, "")) || CJK_REFUSAL.test(text);
}

export function saysSuccess(text: string): boolean {
  return SUCCESS.test(text) || /成功|已保存|しました|완료/.test(text);
}

/** Such as "Renamed in 0 bookmarks": one sentence, whose only number is a count of none. */
export function saysNoneChanged(text: string): boolean {
  return (
    /^[^\d.!]*\b0 (?!error|fail|warn|problem|conflict|duplicate)\p{L}{2}[^\d.!]*[.!]?$/iu.test(text) &&
    saysSuccess(text)
  );
}

export function saysWarning(text: string): boolean {
  return WARNING.test(text);
}

export const SIGN_IN_WORDS =
  /(log|sign)[-_ ]?(in|on)(?![a-z])|\bauth(enticate|orize)?\b|\bsso\b|sessions?\/new|anmeld|connexion|se connecter|iniciar sesi|accedi|entrar|inloggen|войти|登录|ログイン|로그인/i;
export const SIGN_OUT_WORDS = /(log|sign)[-_ ]?(out|off)|abmeld|déconnex|cerrar sesi|выйти|退出|ログアウト/i;
export const SIGNED_OUT =
  /session (is |has )?(invalid|expired|ended|timed out)|(logged|signed) out|not (logged|signed) in|(log|sign) ?in again|unauthenticated|(authentication|login) (is )?required/i;
export const SEARCH_WORDS =
  /^(q|query|(quick ?)?(search|find|filter|look ?up|such|recherch|buscar|cerca|поиск|搜索|検索).{0,30})$/i;

/** Analytics and long-poll URLs. Common words count only near the root, so `/orders/7/tracking` does not match. */
export const INCIDENTAL_ADDRESS = new RegExp(
  [
    String.raw`/(analytics|telemetry|beacon|rum|pageview|heartbeat|csp-report|matomo|piwik|(?:client|js)[-_]?(?:error|log))s?(?:\.\w+)?/?(?:[?#]|$)`,
    String.raw`^https?://[^/]+/(?:(?:api|v\d|\w)/)*_*(collect|track|tracking|metrics|stats|logs?|ping|event)/?(?:[?#]|$)`,
    String.raw`/(analytics|telemetry|tracking|insights|ingest)/(?:v\d/)?(?:events?|e|batch|collect|track|log|hit|view|click|vitals)/?(?:[?#]|$)`,
    String.raw`/cdn-cgi/|[?&]sentry_key=|long-?poll|/poll(ing)?/?(\?|$)|cometd`,
  ].join("|"),
  "i",
);

export const JOB_ADDRESS = /job|task|status|progress|export/i;

export const KEEP_ALIVE = /\b(ping|pong|heartbeat|keep-?alive|presence)\b/i;
const KEEP_ALIVE_CHARS = 100;

/** A socket's sign of life, without which its server would close it. */
export function isKeepAlive(message: string): boolean {
  return message.length <= KEEP_ALIVE_CHARS && (/^\d(probe)?$/.test(message) || KEEP_ALIVE.test(message));
}
