// Progressive enhancement: every page works without this script, except for signing in from a link.

/** Submits the key in `#key=…`, after removing the fragment from the address bar and the session history. */
function signInFromLink() {
  const encodedKey = /^#key=(.+)/.exec(location.hash)?.[1];
  if (!encodedKey) return;
  history.replaceState(null, "", location.pathname + location.search);
  const form = document.getElementById("sign-in");
  if (!form) return;
  form.elements.key.value = decodeURIComponent(encodedKey);
  form.submit();
}

function focusSearchOnSlash(event) {
  const searchInput = document.getElementById("search");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || !searchInput) return;
  if (event.target.matches("input:not([type=checkbox]), select")) return;
  event.preventDefault();
  searchInput.focus();
  searchInput.select();
}

/** Shows "select all", and enables only the actions that every selected review allows. */
function setUpBulkForm(form) {
  const checkboxes = [...form.querySelectorAll("[name=id]")];
  const selectAll = document.getElementById("select-all");

  function updateControls() {
    const selected = checkboxes.filter((checkbox) => checkbox.checked);
    selectAll.checked = selected.length === checkboxes.length;
    selectAll.indeterminate = selected.length > 0 && !selectAll.checked;
    document.getElementById("selected-count").textContent = `${selected.length} selected`;
    for (const button of form.querySelectorAll("[name=action]")) {
      const isAllowed = selected.every((checkbox) => checkbox.dataset.actions.split(" ").includes(button.value));
      button.disabled = selected.length === 0 || !isAllowed;
    }
  }

  selectAll.hidden = false;
  selectAll.addEventListener("change", () => {
    for (const checkbox of checkboxes) checkbox.checked = selectAll.checked;
  });
  form.addEventListener("change", updateControls);
  addEventListener("pageshow", updateControls);
}

signInFromLink();
addEventListener("hashchange", signInFromLink);
addEventListener("keydown", focusSearchOnSlash);
const bulkForm = document.getElementById("bulk");
if (bulkForm) setUpBulkForm(bulkForm);
