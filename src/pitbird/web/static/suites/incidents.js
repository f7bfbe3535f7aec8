// Once an incident is out, its updates are what matters.
document.getElementById("report")?.addEventListener("sent", ({ currentTarget }) => {
  currentTarget.open = false;
  scrollTo(0, 0);
});
