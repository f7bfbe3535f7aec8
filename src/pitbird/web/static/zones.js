// Offers the time zones. A new form starts with the reader's own.
document.getElementById("field-timezone").value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
document.getElementById("zones").append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((name) => new Option(name)));
