use crate::check;

#[test]
fn times_and_dates() {
    check(
        "fr-FR",
        "Le train part à 14h30. => Le train part à quatorze heures trente.
        À 14 h 30, 9:05, 1 h ou 21h01 => À quatorze heures trente, neuf heures cinq, une heure ou vingt et une heures une
        Ouvert 9h-17h, dès 14:30 h => Ouvert neuf heures à dix-sept heures, dès quatorze heures trente
        En 2 h 15 min => En deux heures quinze minutes
        Le 1er janvier 2024 et le 8 févr. 1998 => Le premier janvier deux mille vingt-quatre et le huit février mille neuf cent quatre-vingt-dix-huit
        Du 01/08/2025 au 15/09 => Du premier août deux mille vingt-cinq au quinze septembre
        Il arrive le 3 déc. Nous aussi. => Il arrive le trois décembre. Nous aussi.
        En 2021 plusieurs personnes => En deux mille vingt et un plusieurs personnes",
    );
}

#[test]
fn ordinals_and_amounts() {
    check(
        "fr",
        "La 1re fois, au 2e étage, le 21ème jour => La première fois, au deuxième étage, le vingt et unième jour
        Les 5es, la 9e, le 80e et la 2nde => Les cinquièmes, la neuvième, le quatre-vingtième et la seconde
        Au XIXe siècle, Louis XIV et François Ier => Au dix-neuvième siècle, Louis quatorze et François premier
        Cela coûte 12,50 € ou 0,99 €. => Cela coûte douze euros cinquante ou quatre-vingt-dix-neuf centimes.
        Soit 2 000 000 € ou 1,5 Md€ => Soit deux millions d'euros ou un virgule cinq milliard d'euros
        Pour 1 personne, 21 pages et 1 livre => Pour une personne, vingt et une pages et un livre
        Il fait -4 °C, 3,05 % et 1,5 km. => Il fait moins quatre degrés Celsius, trois virgule zéro cinq pour cent et un virgule cinq kilomètre.
        Soit 71, 80, 81, 200 et 280 000 => Soit soixante et onze, quatre-vingts, quatre-vingt-un, deux cents et deux cent quatre-vingt mille
        En 2020 l'usine a fait 5 t-shirts. => En deux mille vingt l'usine a fait cinq t-shirts.
        Au 06 12 34 56 08 => Au zéro six, douze, trente-quatre, cinquante-six, zéro huit",
    );
    check("fr-BE", "Soit 71, 80 et 92 => Soit septante et un, quatre-vingts et nonante-deux");
    check("fr-CH", "Soit 71, 80 et 92 => Soit septante et un, huitante et nonante-deux");
}

#[test]
fn abbreviations() {
    check(
        "fr",
        "M. Dupont, Mme Roy et le Dr Martin => Monsieur Dupont, madame Roy et le docteur Martin
        Des fruits, p. ex. des pommes, etc. Voir p. 12, n° 4. => Des fruits, par exemple des pommes, et cetera. Voir page douze, numéro quatre.
        En 52 av. J.-C. à St-Denis, av. Foch => En cinquante-deux avant Jésus-Christ à Saint Denis, avenue Foch
        J. M. Dupont aime la mer. Le Ver est de taille M. Il part.
        C'est un beau jeu. 3 amis jouent. => C'est un beau jeu. Trois amis jouent.",
    );
}
