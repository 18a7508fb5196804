"""Words that tell what a column holds.

They only make a question more exact, or spare one. A column in words that are not here is judged
by the shape of its cells, and a status that is not here is asked about.
"""


def _phrases(text: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in text.split())


# Whole cells, in lower case.
ACTIVE = _phrases(
    """active employed current enabled aktiv actif activo activa attivo attiva ativo ativa actief
    aktywny активен работает 在職 在职 재직"""
)
ENDED = _phrases(
    """terminated inactive suspended left leaver resigned retired dismissed fired deceased former
    disabled deactivated expired ended blocked revoked separated offboarded withdrawn not_active
    ex-employee inaktiv ausgeschieden ausgetreten gekündigt entlassen gesperrt inactif sorti sortie
    licencié démissionnaire suspendu inactivo inactiva baja despedido suspendido cessato inattivo
    sospeso licenziato inativo desligado demitido inactief uit_dienst ontslagen zwolniony
    nieaktywny уволен уволена 退職 离职 퇴사"""
)
OTHER_STATUSES = _phrases(
    """on_leave leave_of_absence furlough furloughed pending notice on_notice probation maternity
    sabbatical no_longer do_not_admit no_access beurlaubt elternzeit ruhend congé excedencia"""
)
# These count in the middle of a note too, as do the words of ENDED.
IN_A_NOTE = (
    r"no longer|on leave|not (be )?(admit|allow|active)|no access|last day|uit dienst"
    r"|\b(banned|barred|quit|sacked|until|(day|night|weekday|weekend)s? only)\b"
)
# These are nobody's name, so they mark a leaver even without brackets round them.
NEVER_A_NAME = _phrases("terminated inactive deactivated suspended resigned ausgeschieden")
YES_OR_NO = _phrases(
    "yes no y n true false t f 0 1 -1 x ✓ ja nein j wahr falsch oui non vrai faux sí si sim não nee"
)

# Patterns for a heading, which is in lower-case ASCII with its words apart.
ENDS = (
    r"expir|until|\btill\b|\bthr(u|ough)\b|\bends?\b|\bleav|\bleft\b|\blast (working )?day|terminat"
    r"|\bexit|depart(ure|ed)|finish|separat|^to$|\b(valid|date) to\b|ablauf|austritt|\bbis\b|ende\b"
    r"|befrist|\bfin[e]?\b|sortie|echeance|hasta|\bbaja\b|vencim|caduc|scadenz|\beind|uit dienst"
)
AN_END_IN_A_TITLE = r"expir|until|\btill\b|valid (to|thr)|\bbis\b|jusqu|hasta"
STARTS = (
    r"start|begin|\bfrom\b|\bhire|\bjoin|\bfirst day|arriv|eintritt|\b(von|ab)\b|debut|entree"
    r"|embauche|desde|inicio|\balta\b|inizio|assunz|admiss|in dienst"
)
DATES = r"\bdates?\b|datum|\bfecha|\bvalid|gultig|geldig"
STATUSES = (
    r"stat(us|ut|o|e)\b|\bestado|situa[ctz]|\betat\b|a[ck]ti[vf][eo]?\b|\bemployed|enabled|disabled"
    r"|suspend|blocked|locked|gesperrt|terminated|\bleaver"
)
GROUPS = (
    r"group|grup|groep|team|departe?ment|departam|\bdept|division|\bunit\b|\brole|\brolle|shift"
    r"|schedule|\bhours|access|categor|kategor|abteilung|bereich|schicht|zutritt|\bservice\b|equip"
    r"|\bturno|cost cent|kostenstelle|\borg(ani|\b)|reparto|afdeling|avdel|\bdzial|\botdel"
    r"|arbeitszeit|working (time|day)|weekday"
)
HARMLESS = (
    r"mail|courriel|correo|phone|\btel|mobil|\bcell\b|\bfax|handy|portable|movil|\bext(ension)?\b"
    r"|durchwahl|ad+ress?e?|direccion|street|strasse|\bcity|\btown|\bort\b|ville|ciudad|country"
    r"|post ?code|postal|\bzip|\bplz|(nick|user|middle|preferred|first|last|full|display) ?name"
    r"|^name$|surname|initials|login|title|salutation|anrede|pronoun|gender|\bsex|geschlecht"
    r"|position|\bjob\b|manager|supervisor|reports to|\bnotes?\b|comment|remark|bemerkung|notiz"
    r"|contact|kontakt|next of kin|birthplace|place of birth|floor|colou?r|locker|parking"
    r"|salary|gehalt|\bdesk|\broom|\bsize|photo|language|nationality|^(no|nr|row|)$"
)
# These may stand beside a harmless word, as in "Home phone number".
QUALIFIERS = _phrases(
    """e s de of home work office business private personal primary secondary main other emergency
    number no nr code name line id url preferred shirt t annual base"""
)
